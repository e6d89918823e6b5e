#include <algorithm>

#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_xid(const Host& host) {
  constexpr std::uint64_t kNeedsReboot = 79;
  const auto events = kernel_events(host, KernelEventKind::xid);
  if (!events) return;
  const auto among = [](const auto& codes, std::uint64_t code) {
    return std::find(codes.begin(), codes.end(), code) != codes.end();
  };
  for (const KernelEvent* event : *events) {
    const std::string observed = fmt::format("Xid {}: {}", event->code, describe(*event));
    const bool old = event->is_older_than(host.profile.system.event_age) && event->code != kNeedsReboot;
    if (among(host.profile.gpu.harmless_xids, event->code)) {
      host.on(event->part)
          .pass(
              fmt::format("Xid {} in {}, which is no fault of the GPU's", event->code, counted(event->count, "line")));
    } else if ((event->fatal || among(host.profile.gpu.fatal_xids, event->code)) && !old) {
      host.on(event->part).fail("no Xid of the hardware", observed);
    } else {
      host.on(event->part)
          .warn("no Xid of the hardware",
                old ? fmt::format("{} ago, {}", to_string(event->ages.back()), observed) : observed,
                "Look the code up in NVIDIA's Xid catalogue, and watch for its return.");
    }
  }
  if (!events->empty()) return;
  if (host.facts.gpus && host.facts.gpus->gpus.empty()) return host.on().skip("no GPU");
  host.on().pass("no Xid since the last boot");
}

}  // namespace

Check gpu_xid() {
  return {{.id = "gpu.xid",
           .summary = "no GPU has logged an Xid of its hardware since the last boot",
           .reads = "`dmesg`. The profile sorts the codes into fatal and harmless; others warn, and so does a fatal "
                    "one older than `event_age`.",
           .why = "An Xid is the driver's own report of a failure. Some condemn the GPU, while others are an "
                  "application's bad pointer.",
           .remedy = "Drain the host and reset the GPU, or reboot after Xid 79. Have it replaced if the Xid returns.",
           .blames = Blames::gpu,
           .reads_kernel_log = true},
          each_host(judge_gpu_xid)};
}

}  // namespace starctl::checks
