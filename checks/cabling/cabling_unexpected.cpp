#include <algorithm>
#include <set>

#include "checks/link/links_view.h"

namespace starctl::checks {
namespace {

void judge_cabling_unexpected(const CablingView& cluster, Findings& findings) {
  const CablingDiff& diff = cluster.fabric.cabling;
  std::set<std::string> reported;
  for (const Difference& each : diff.differences) {
    if (each.kind != DifferenceKind::unexpected || !each.observed) continue;
    findings.on(each.at).fail(
        "no cable", fmt::format("{}:{}; {}", each.observed->device, each.observed->port, each.detail), each.remedy);
    reported.insert(each.at.device);
  }
  for (const Doubt& doubt : diff.doubts) {
    if (doubt.at.planned) continue;
    findings.on(doubt.at).error(doubt.why);
    reported.insert(doubt.at.device);
  }
  for (const DeviceId id : cluster.scope.switches()) {
    const bool was_read = std::ranges::any_of(cluster.fabric.placement.nodes_of[index_of(id)], [&](SeenNodeId node) {
      return cluster.fabric.survey[node].sight != Sight::heard_of;
    });
    if (!was_read) findings.on(id).skip("its own ports were not read");
    if (was_read && !reported.contains(cluster.inventory[id].name)) findings.on(id).pass("no unplanned neighbour");
  }
}

}  // namespace

Check cabling_unexpected() {
  return {{.id = "cabling.unexpected",
           .summary = "no switch has a neighbour that is missing from the cabling plan",
           .reads = "The same as cabling.plan. Management ports and the hosts' other networks are ignored.",
           .why = "An unplanned cable is never tested, and it may connect two planes or create a loop.",
           .remedy = "Remove the cable, or add it to the cabling plan."},
          judge_cabling_unexpected};
}

}  // namespace starctl::checks
