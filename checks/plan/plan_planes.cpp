#include <algorithm>
#include <map>

#include "checks/check.h"
#include "inventory/spelling.h"

namespace starctl::checks {
namespace {

void judge_plan_planes(const PlanView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  for (const DeviceId id : cluster.scope.switches()) {
    std::map<PlaneId, std::vector<PortId>> ports;
    for (const PortId port : inventory.ports_of(id)) {
      if (inventory.planes().size() == 1 || !is_management_port(inventory[port].name))
        ports[inventory[cable_of(port)].plane].push_back(port);
    }
    if (ports.size() <= 1) {
      findings.on(id).pass("it is in one plane");
      continue;
    }
    const auto usual = std::ranges::max_element(ports, {}, [](const auto& each) { return each.second.size(); })->first;
    for (const auto& [plane, own] : ports) {
      if (plane == usual) continue;
      findings.on(own.front())
          .fail("cables of one plane",
                fmt::format("{}: {} of plane {} has {} of plane {}", inventory.place_of(cable_of(own.front())),
                            inventory[id].name, inventory[usual].name, counted(own.size(), "cable"),
                            inventory[plane].name));
    }
  }
}

}  // namespace

Check plan_planes() {
  return {{.id = "plan.planes",
           .summary = "no switch has cables in more than one plane",
           .reads = "The cable sheets. A switch's management port does not count.",
           .why = "Planes that share a switch share its faults and congestion. Two InfiniBand subnets would merge.",
           .remedy = "Correct the plane or the switch in that row of the cable sheet."},
          judge_plan_planes};
}

}  // namespace starctl::checks
