#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvswitch_sxid(const Host& host) {
  const auto events = kernel_events(host, KernelEventKind::sxid);
  if (!events) return;
  for (const KernelEvent* event : *events) {
    const bool is_failure = event->fatal && !event->is_older_than(host.profile.system.event_age);
    host.fail_or_warn(event->part, is_failure, "no SXid", fmt::format("SXid {}: {}", event->code, describe(*event)));
  }
  if (events->empty() && (host.is_pasted() || manages_nvswitches(host))) host.on().pass("no SXid since the last boot");
}

}  // namespace

Check nvswitch_sxid() {
  return {{.id = "nvswitch.sxid",
           .summary = "no NVSwitch has logged an SXid error since the last boot",
           .reads = "`dmesg`.",
           .why = "A fatal SXid stops traffic for every GPU behind that port. Others point to a suspect link or job.",
           .remedy = "After a fatal SXid, reset all GPUs and NVSwitches. Replace the baseboard if the SXid returns.",
           .reads_kernel_log = true},
          each_host(judge_nvswitch_sxid)};
}

}  // namespace starctl::checks
