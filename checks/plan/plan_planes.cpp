#include <algorithm>
#include <map>

#include "checks/check.h"
#include "core/text.h"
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
    const auto home = std::max_element(ports.begin(), ports.end(), [](const auto& a, const auto& b) {
                        return a.second.size() < b.second.size();
                      })->first;
    for (const auto& [plane, own] : ports) {
      if (plane == home) continue;
      findings.on(own.front())
          .fail("cables of one plane",
                fmt::format("{}: {} of plane {} has {} of plane {}", inventory.place_of(cable_of(own.front())),
                            inventory[id].name, inventory[home].name, counted(own.size(), "cable"),
                            inventory[plane].name));
    }
  }
}

}  // namespace

Check plan_planes() {
  return {
      {.id = "plan.planes",
       .summary = "no switch is in two planes",
       .reads = "The cable sheets. A switch's management port does not count.",
       .why =
           "Where two planes touch, they share their faults and their congestion; two InfiniBand subnets become one.",
       .remedy = "Correct the row's plane, or its switch."},
      judge_plan_planes};
}

}  // namespace starctl::checks
