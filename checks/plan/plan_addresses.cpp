#include <map>

#include "checks/check.h"

namespace starctl::checks {
namespace {

void judge_plan_addresses(const PlanView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  std::vector<std::map<IpAddress, PortId>> holders(inventory.planes().size());
  for (const DeviceId device : cluster.scope.devices()) {
    bool has_any = false;
    bool all_unique = true;
    for (const PortId port : inventory.ports_of(device)) {
      const auto& address = inventory[port].address;
      if (!address) continue;
      has_any = true;
      const Cable& cable = inventory[cable_of(port)];
      const PortId holder = holders[index_of(cable.plane)].try_emplace(address->ip, port).first->second;
      if (const auto& far = inventory[peer_of(port)].address;
          far && port < peer_of(port) && address->host_bits() == 1 && !address->contains(far->ip))
        findings.on(port).warn(fmt::format("both ends in one /{}", address->prefix),
                               fmt::format("{}: {} faces {}", inventory.place_of(cable_of(port)),
                                           to_string(address->ip), to_string(far->ip)));
      // One device may use the same address on several ports.
      if (inventory[holder].device == device) continue;
      all_unique = false;
      findings.on(port).fail("one device per address",
                             fmt::format("{}: {} is also given to {}", inventory.place_of(cable_of(port)),
                                         to_string(address->ip), inventory.target_of(holder)));
    }
    if (!has_any) findings.on(device).skip("no address in the cable sheets");
    if (has_any && all_unique) findings.on(device).pass("its addresses are unique");
  }
}

}  // namespace

Check plan_addresses() {
  return {{.id = "plan.addresses",
           .weight = Weight::blocking,
           .summary = "no two devices of a plane share an address",
           .reads = "The a_address and b_address columns of the cable sheets.",
           .why = "starctl identifies each traced hop by its address, so a shared address makes paths ambiguous.",
           .remedy = "Give each port its own address."},
          judge_plan_addresses};
}

}  // namespace starctl::checks
