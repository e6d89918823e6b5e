#include <algorithm>
#include <map>
#include <span>

#include "checks/check.h"
#include "core/text.h"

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
  const auto most =
      std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  if (total < 3 || most->second * 3 < total * 2) return std::nullopt;
  // A leaf that serves two rails has many of the second.
  const bool has_second = std::any_of(counts.begin(), counts.end(), [&](const auto& each) {
    return each != *most && each.second > 2 && each.second * 3 > most->second;
  });
  return has_second ? std::nullopt : std::optional(most->first);
}

void judge_plan_rails(const PlanView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  for (const DeviceId leaf : cluster.scope.switches()) {
    const auto rail = rail_of(inventory, leaf);
    bool is_pure = true;
    for (const PortId port : rail ? inventory.ports_of(leaf) : std::span<const PortId>()) {
      const Port& nic = inventory[peer_of(port)];
      // A host without that rail has another kind of server's names.
      if (!inventory[nic.device].is_host() || nic.name == rail || !inventory.find_port(nic.device, rail.value_or("")))
        continue;
      is_pure = false;
      findings.on(peer_of(port))
          .fail(fmt::format("only {} on {}", rail.value_or(""), inventory[leaf].name),
                fmt::format("{}: {} is cabled to a leaf of {}", inventory.place_of(cable_of(port)), nic.name,
                            rail.value_or("")));
    }
    if (!rail) findings.on(leaf).skip("it serves no single rail");
    if (rail && is_pure) findings.on(leaf).pass("it serves one rail");
  }
}

}  // namespace

Check plan_rails() {
  return {{.id = "plan.rails",
           .summary = "a leaf that serves a rail holds no other NIC",
           .reads = "The cable sheets. A leaf's rail is the port name that two thirds of its hosts' cables share.",
           .why = "A NIC on the wrong rail works, and sends all its traffic over the spines.",
           .remedy = "Exchange the host's two rows, or correct the port's name."},
          judge_plan_rails};
}

}  // namespace starctl::checks
