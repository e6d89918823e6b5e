#include <map>
#include <unordered_map>

#include "checks/check.h"
#include "inventory/spelling.h"

namespace starctl::checks {
namespace {

void judge_plan_ports(const PlanView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  const auto place = [&](PortId port) { return inventory.place_of(cable_of(port)); };
  // The keys are cached, because a fabric repeats a few port names on many devices.
  std::unordered_map<std::string_view, std::string> keys;
  const auto key_of = [&](std::string_view name) -> std::string_view {
    const auto [known, is_new] = keys.try_emplace(name);
    if (is_new) known->second = loose_port_key(name);
    return known->second;
  };
  for (const DeviceId device : cluster.scope.devices()) {
    std::map<std::string_view, PortId> used;
    for (const PortId port : inventory.ports_of(device)) {
      // The device's `ports:` map can make two names in the cable sheet refer to one port.
      const auto [earlier, is_new] = used.emplace(key_of(inventory[device].local_name(inventory[port].name)), port);
      if (inventory[peer_of(port)].device == device && port < peer_of(port))
        findings.on(port).warn("a cable between two devices",
                               fmt::format("{}: both ends are on {}", place(port), inventory[device].name));
      if (is_new) continue;
      findings.on(port).fail("one cable per port", fmt::format("{}: {} is already used at {}", place(port),
                                                               inventory.target_of(port), place(earlier->second)));
    }
    if (used.size() == inventory.ports_of(device).size()) findings.on(device).pass("no port is used twice");
  }
}

}  // namespace

Check plan_ports() {
  return {{.id = "plan.ports",
           .weight = Weight::blocking,
           .summary = "no port appears in more than one row of the cable sheets",
           .reads = "The cable sheets.",
           .why = "A port listed twice usually hides a missing cable, and makes traced paths ambiguous.",
           .remedy = "Correct or remove one of the two rows."},
          judge_plan_ports};
}

}  // namespace starctl::checks
