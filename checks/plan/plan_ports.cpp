#include <map>

#include "checks/declarations.h"

namespace starctl::checks {
namespace {

void judge_plan_ports(const Cluster& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  const auto place = [&](PortId port) { return inventory.place_of(cable_of(port)); };
  for (const DeviceId device : cluster.scope.devices()) {
    std::map<std::string_view, PortId> used;
    for (const PortId port : inventory.ports_of(device)) {
      // Through `ports:`, two names in the sheet may be one port.
      const auto [earlier, is_new] = used.emplace(inventory[device].local_name(inventory[port].name), port);
      if (is_new) continue;
      findings.on(port).fail("one cable a port", concat(place(port), ": ", inventory.target_of(port),
                                                        " is already used at ", place(earlier->second)));
    }
    if (used.size() == inventory.ports_of(device).size()) findings.on(device).pass("no port is used twice");
  }
}

}  // namespace

Check plan_ports() {
  return {
      {.id = "plan.ports",
       .needs = Needs::plan,
       .weight = Weight::blocking,
       .summary = "no port has two cables",
       .reads = "The cable sheets.",
       .why = "A port that is listed twice hides a cable that is not listed at all, and makes traced paths ambiguous.",
       .remedy = "Correct or remove one of the two rows."},
      judge_plan_ports};
}

}  // namespace starctl::checks
