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
  for (const auto& [test, end, gpus, said] : *results) {
    const auto index = parse_number<std::size_t>(gpus);
    auto subject = host.on(index ? gpu_at(host, *index) : "");
    const std::string observed = fmt::format("{}{}{}{}", test, end == DiagnosticEnd::failed ? " failed" : " warns",
                                             said.empty() ? "" : ": ", said);
    if (end == DiagnosticEnd::failed) {
      std::move(subject).fail(test + " passes", observed);
    } else if (end == DiagnosticEnd::warned) {
      std::move(subject).warn(test + " passes", observed);
    } else if (end == DiagnosticEnd::unknown) {
      std::move(subject).error({fmt::format("the result of {} is not one that starctl knows", test)});
    }
    passed += end == DiagnosticEnd::passed ? 1 : 0;
    clean = clean && end <= DiagnosticEnd::skipped;
  }
  if (clean && passed == 0) host.on().error({"DCGM skipped every test"});
  if (clean && passed > 0)
    host.on().pass(fmt::format("{} of {} passed, and none failed", passed, counted(results->size(), "result")));
}

}  // namespace

Check gpu_dcgm() {
  return {{.id = "gpu.dcgm",
           .summary = "DCGM's diagnostic passes, where DCGM is installed",
           .reads = "`dcgmi diag -r 1 -j`; any level in pasted output.",
           .why = "It is the test that NVIDIA's support asks for first, and it covers the libraries and the InfoROM.",
           .remedy = "Do as DCGM's message says.",
           .costly = Costly::dcgm,
           .blames = Blames::gpu},
          each_host(judge_gpu_dcgm)};
}

}  // namespace starctl::checks
