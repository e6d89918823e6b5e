#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvswitch_count(const Host& host, Baseline& baseline) {
  if (!host.has(host.facts.pci)) return;
  const std::size_t count = host.facts.pci->count(PciKind::nvswitch);
  const Count wanted = host.profile.nvlink.switches;
  if (count == 0 && (!wanted || host.facts.is_virtual_machine)) return host.on().skip("no NVSwitch");
  baseline.add(host, {fmt::to_string(count), wanted ? Patterns{fmt::to_string(*wanted)} : Patterns{}});
}

}  // namespace

Check nvswitch_count() {
  return {{.id = "nvswitch.count",
           .summary = "the number of NVSwitches matches the profile, or else most other hosts",
           .reads = "/sys/bus/pci/devices.",
           .why = "Each NVSwitch carries links of every GPU. The fabric manager does not start if one is missing.",
           .remedy = "Power-cycle the host. If the NVSwitch is still missing, replace the baseboard."},
          compared(judge_nvswitch_count)};
}

}  // namespace starctl::checks
