#include <algorithm>
#include <map>

#include "checks/check.h"

namespace starctl::checks {
namespace {

using RailCounts = std::map<std::string_view, std::size_t>;

// The name that at least two thirds of a switch's host ports share.
std::optional<std::string_view> rail_of(const Inventory& inventory, DeviceId leaf) {
  RailCounts counts;
  std::size_t total = 0;
  for (const PortId port : inventory.ports_of(leaf)) {
    if (!inventory.owner(peer_of(port)).is_host()) continue;
    ++counts[inventory[peer_of(port)].name];
    ++total;
  }
  const auto most = std::ranges::max_element(counts, {}, &RailCounts::value_type::second);
  if (total < 3 || most->second * 3 < total * 2) return std::nullopt;
  // A second name with many ports means that the leaf serves two rails.
  const bool has_second = std::ranges::any_of(
      counts, [&](const auto& each) { return each != *most && each.second > 2 && each.second * 3 > most->second; });
  return has_second ? std::nullopt : std::optional(most->first);
}

void judge_plan_rails(const PlanView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  for (const DeviceId leaf : cluster.scope.switches()) {
    const auto rail = rail_of(inventory, leaf);
    if (!rail) {
      findings.on(leaf).skip("it does not serve one rail");
      continue;
    }
    bool serves_one_rail = true;
    for (const PortId port : inventory.ports_of(leaf)) {
      const Port& nic = inventory[peer_of(port)];
      // A host without a port of that name is another server model, with its own port names.
      if (!inventory[nic.device].is_host() || nic.name == rail || !inventory.find_port(nic.device, *rail)) continue;
      serves_one_rail = false;
      findings.on(peer_of(port))
          .fail(fmt::format("only {} on {}", *rail, inventory[leaf].name),
                fmt::format("{}: {} is cabled to a leaf of {}", inventory.place_of(cable_of(port)), nic.name, *rail));
    }
    if (serves_one_rail) findings.on(leaf).pass("it serves one rail");
  }
}

}  // namespace

Check plan_rails() {
  return {{.id = "plan.rails",
           .summary = "each rail's leaf switch is cabled only to NICs of that rail",
           .reads = "The cable sheets. A leaf's rail is the host port name that two thirds of its host cables share.",
           .why = "A NIC on the wrong rail still works, but all its traffic must cross the spines.",
           .remedy = "Swap the host's two rows in the cable sheet, or correct the port's name."},
          judge_plan_rails};
}

}  // namespace starctl::checks
