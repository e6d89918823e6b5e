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
  return {
      {.id = "nvswitch.count",
       .summary = "the baseboard shows all its NVSwitches",
       .reads = "/sys/bus/pci/devices.",
       .why = "Each switch carries its share of every GPU's links, and the fabric manager will not start without it.",
       .remedy = "Power-cycle the host; if the switch stays away, have the baseboard replaced."},
      compared(judge_nvswitch_count)};
}

}  // namespace starctl::checks
