#include <algorithm>
#include <set>

#include "checks/link/links_view.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

void judge_cabling_unexpected(const CablingView& cluster, Findings& findings) {
  const CablingDiff& diff = cluster.fabric.cabling;
  std::set<std::string> troubled;
  for (const Difference& each : diff.differences) {
    if (each.kind != DifferenceKind::unexpected || !each.observed) continue;
    findings.on(each.at).fail(
        "no cable", fmt::format("{}:{}; {}", each.observed->device, each.observed->port, each.detail), each.remedy);
    troubled.insert(each.at.device);
  }
  for (const Doubt& doubt : diff.doubts) {
    if (doubt.at.planned) continue;
    findings.on(doubt.at).error(doubt.why);
    troubled.insert(doubt.at.device);
  }
  for (const DeviceId id : cluster.scope.switches()) {
    const auto& nodes = cluster.fabric.placement.nodes_of[index_of(id)];
    const bool was_read = std::any_of(nodes.begin(), nodes.end(), [&](SeenNodeId node) {
      return cluster.fabric.survey[node].sight != Sight::heard_of;
    });
    if (!was_read) findings.on(id).skip("its own ports were not read");
    if (was_read && !troubled.contains(cluster.inventory[id].name))
      findings.on(id).pass("no neighbour beyond the plan");
  }
}

}  // namespace

Check cabling_unexpected() {
  return {{.id = "cabling.unexpected",
           .summary = "no switch has a neighbour that the plan lacks",
           .reads = "The same as cabling.plan. Management ports, and hosts' other networks, do not count.",
           .why = "A cable that nobody planned is never tested, and may join two planes or close a loop.",
           .remedy = "Remove it, or add it to the plan."},
          judge_cabling_unexpected};
}

}  // namespace starctl::checks
