#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvswitch_manager(const Host& host) {
  if (!manages_nvswitches(host) || !host.has(host.facts.fabric_manager)) return;
  host.on().require(host.facts.fabric_manager->running, "running", host.facts.fabric_manager->message);
}

}  // namespace

Check nvswitch_manager() {
  return {{.id = "nvswitch.manager",
           .summary = "the fabric manager is running, on hosts that have NVSwitches",
           .reads = "The process list, and `systemctl is-active nvidia-fabricmanager`.",
           .why = "Without it CUDA fails to start with error 802, system not yet initialized.",
           .remedy = "Start nvidia-fabricmanager, and read /var/log/fabricmanager.log if it stops again."},
          each_host(judge_nvswitch_manager)};
}

}  // namespace starctl::checks
