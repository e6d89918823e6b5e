#include <map>

#include "checks/check.h"

namespace starctl::checks {
namespace {

void judge_bond(const Inventory& inventory, DeviceId host, const std::string& bond,
                const std::vector<std::string>& members, Findings& findings) {
  std::map<DeviceId, std::string> member_on_leaf;
  for (const auto& member : members) {
    const auto port = inventory.find_port(host, member);
    if (!port)
      return findings.on(host, bond)
          .fail("a cable for each member", "no sheet has a cable at " + member,
                "Add the cable, or correct the member's name.");
    const auto [other, is_new] = member_on_leaf.try_emplace(inventory[peer_of(*port)].device, member);
    if (!is_new)
      return findings.on(*port).fail(
          "each bond member on a different leaf",
          fmt::format("{}: {} and {} of {} are both on {}", inventory.place_of(cable_of(*port)), other->second, member,
                      bond, inventory[other->first].name));
  }
}

void judge_plan_bonds(const PlanView& cluster, Findings& findings) {
  for (const DeviceId host : cluster.scope.hosts()) {
    const auto& bonds = cluster.inventory[host].bonds;
    const std::size_t before = findings.count();
    for (const auto& [bond, members] : bonds) judge_bond(cluster.inventory, host, bond, members, findings);
    if (bonds.empty()) findings.on(host).skip("it has no bonds in the plan");
    if (findings.count() == before) findings.on(host).pass("each bond member has its own leaf");
  }
}

}  // namespace

Check plan_bonds() {
  return {{.id = "plan.bonds",
           .summary = "the members of each bond are cabled to different leaf switches",
           .reads = "The hosts' `bonds`, and the cable sheets.",
           .why = "A bond with both members on one leaf goes down when that leaf does.",
           .remedy = "Move one member to the other leaf."},
          judge_plan_bonds};
}

}  // namespace starctl::checks
