#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvswitch_sxid(const Host& host) {
  const auto events = kernel_events(host, KernelEventKind::sxid);
  if (!events) return;
  for (const KernelEvent* event : *events) {
    const std::string observed = fmt::format("SXid {}: {}", event->code, describe(*event));
    const bool condemns = event->fatal && !event->is_older_than(host.profile.system.event_age);
    if (condemns) host.on(event->part).fail("no SXid", observed);
    if (!condemns) host.on(event->part).warn("no SXid", observed);
  }
  if (events->empty() && (host.cluster.context.pasted || manages_nvswitches(host)))
    host.on().pass("no SXid since the last boot");
}

}  // namespace

Check nvswitch_sxid() {
  return {
      {.id = "nvswitch.sxid",
       .summary = "no NVSwitch has logged an error since the last boot",
       .reads = "`dmesg`.",
       .why =
           "A fatal SXid stops the traffic of every GPU behind that port. Others mark a link or a job worth watching.",
       .remedy =
           "After a fatal one, reset all GPUs and switches or power-cycle. Have the baseboard replaced if it returns.",
       .reads_kernel_log = true},
      each_host(judge_nvswitch_sxid)};
}

}  // namespace starctl::checks
