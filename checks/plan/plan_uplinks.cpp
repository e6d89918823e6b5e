#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "checks/check.h"

namespace starctl::checks {
namespace {

// The number of cables to each switch above, largest first.
using UplinkSpread = std::vector<std::size_t>;

UplinkSpread spread_of(const Inventory& inventory, DeviceId id) {
  std::map<DeviceId, std::size_t> cables;
  for (const PortId port : inventory.ports_of(id)) {
    if (inventory.owner(peer_of(port)).role > inventory[id].role) ++cables[inventory[peer_of(port)].device];
  }
  UplinkSpread spread;
  for (const auto& [upper, count] : cables) spread.push_back(count);
  std::sort(spread.rbegin(), spread.rend());
  return spread;
}

std::size_t total_of(const UplinkSpread& spread) {
  return std::accumulate(spread.begin(), spread.end(), std::size_t{0});
}

std::string spread_text(const UplinkSpread& spread) {
  if (spread.empty()) return "no uplink";
  return fmt::format(
      "{} to {}{}", counted(total_of(spread), "uplink"), counted(spread.size(), "switch", "switches"),
      spread.front() == spread.back() ? "" : fmt::format(", from {} to {} each", spread.back(), spread.front()));
}

void judge_plan_uplinks(const PlanView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  std::map<std::pair<PlaneId, Role>, std::map<UplinkSpread, std::vector<DeviceId>>> tiers;
  for (const DeviceId id : cluster.scope.switches()) {
    const auto ports = inventory.ports_of(id);
    if (!ports.empty())
      tiers[{inventory[cable_of(ports.front())].plane, inventory[id].role}][spread_of(inventory, id)].push_back(id);
  }
  for (const auto& [tier, spreads] : tiers) {
    const auto weight = [](const auto& each) {
      return std::tuple(each.second.size(), total_of(each.first), each.first.size());
    };
    const UplinkSpread& usual = std::ranges::max_element(spreads, {}, weight)->first;
    for (const auto& [spread, switches] : spreads) {
      for (const DeviceId id : switches) {
        if (spread != usual) {
          findings.on(id).fail(spread_text(usual) + ", like the others of its tier", spread_text(spread));
        } else if (spread.empty()) {
          findings.on(id).skip("the switch is in the top tier");
        } else {
          findings.on(id).advise(spread.front() == spread.back(), "equal uplinks to each switch above",
                                 spread_text(spread));
        }
      }
    }
  }
}

}  // namespace

Check plan_uplinks() {
  return {{.id = "plan.uplinks",
           .summary = "all switches of a tier have the same number of uplinks, spread evenly over the tier above",
           .reads = "The cable sheets.",
           .why = "A leaf with fewer uplinks is the bottleneck of every job that spans it.",
           .remedy = "Add the missing rows, or correct the switch's role."},
          judge_plan_uplinks};
}

}  // namespace starctl::checks
