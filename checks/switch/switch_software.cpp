#include "checks/link/links_view.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

std::string describe_switch(const SwitchHardware& hardware) {
  return fmt::format("{}{}{}", hardware.software, hardware.model.empty() ? "" : " on " + hardware.model,
                     hardware.serial.empty() ? "" : ", serial number " + hardware.serial);
}

void judge_switch_software(const LinksView& cluster, Findings& findings) {
  std::map<std::pair<Os, std::string>, std::map<std::string, std::size_t>> versions;  // by OS and model
  for (const DeviceId id : cluster.switches) {
    const SwitchHardware& hardware = cluster.facts[id].switch_hardware.or_empty();
    if (!hardware.software.empty()) ++versions[{cluster.inventory[id].os, hardware.model}][hardware.software];
  }
  for (const DeviceId id : cluster.switches) {
    const auto& hardware = cluster.facts[id].switch_hardware;
    if (!hardware) continue;
    if (hardware->software.empty()) {
      findings.on(id).skip("it does not report its software version");
      continue;
    }
    const auto& counts = versions.at({cluster.inventory[id].os, hardware->model});
    const auto rival = std::ranges::find_if(counts, [&](const auto& each) {
      return each.first != hardware->software && each.second >= counts.at(hardware->software);
    });
    if (rival == counts.end()) {
      findings.on(id).pass(describe_switch(*hardware));
    } else {
      findings.on(id).warn(fmt::format("{}, as on {}", rival->first, counted(rival->second, "switch", "switches")),
                           describe_switch(*hardware));
    }
  }
}

}  // namespace

Check switch_software() {
  return {{.id = "switch.software",
           .weight = Weight::tuning,
           .summary = "switches of the same model run the same software version",
           .reads = "The model, serial number and software version that each switch reports.",
           .why = "Defaults for buffers, hashing and link training change between releases, so such switches behave "
                  "differently with the same configuration.",
           .remedy = "Install the same release on all of them.",
           .is_of_whole_switch = true},
          judge_switch_software};
}

}  // namespace starctl::checks
