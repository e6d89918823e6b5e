#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_dcgm(const Host& host) {
  const auto& results = host.facts.dcgm;
  if (!has_gpu_platform(host)) return;
  if (!results && results.error().kind == ErrorKind::not_installed) return host.on().skip("DCGM is not installed");
  if (!host.has(results)) return;
  std::size_t passed = 0;
  bool clean = true;
  for (const auto& [test, end, gpus, message] : *results) {
    const auto index = parse_number<std::size_t>(gpus);
    const std::string gpu = index ? gpu_at(host, *index) : "";
    const bool failed = end == DiagnosticEnd::failed;
    if (failed || end == DiagnosticEnd::warned) {
      host.fail_or_warn(
          gpu, failed, test + " passes",
          fmt::format("{} {}{}{}", test, failed ? "failed" : "warns", message.empty() ? "" : ": ", message));
    } else if (end == DiagnosticEnd::unknown) {
      host.on(gpu).error({fmt::format("starctl does not recognise the result of {}", test)});
    }
    passed += end == DiagnosticEnd::passed ? 1 : 0;
    clean = clean && (end == DiagnosticEnd::passed || end == DiagnosticEnd::skipped);
  }
  if (clean && passed == 0) host.on().error({"DCGM skipped every test"});
  if (clean && passed > 0)
    host.on().pass(fmt::format("{} of {} passed, and none failed", passed, counted(results->size(), "result")));
}

}  // namespace

Check gpu_dcgm() {
  return {{.id = "gpu.dcgm",
           .summary = "the DCGM diagnostic passes, on hosts that have DCGM installed",
           .reads = "`dcgmi diag -r 1 -j`. Pasted output may be from any run level.",
           .why = "NVIDIA support asks for this test first. It also covers the libraries and the InfoROM.",
           .remedy = "Follow the advice in DCGM's message.",
           .collector = OptionalCollector::dcgm,
           .blames = Blames::gpu},
          each_host(judge_gpu_dcgm)};
}

}  // namespace starctl::checks
