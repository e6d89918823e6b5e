#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

void judge_fabric_coverage(const SweepView& cluster, Findings& findings) {
  const FabricFacts& fabric = cluster.fabric;
  for (const DeviceId host : cluster.hosts) {
    if (cluster.inventory.planes().empty()) {
      findings.on(host).skip("the inventory has no planes");
    } else if (cluster.inventory.ports_of(host).empty()) {
      findings.on(host).warn("at least one cable", "it has no cable in the plan, so its network was not tested",
                             "Add its cables to the cable sheet.");
    }
  }
  for (const CableId cable : swept_cables(cluster, findings)) {
    const auto [a, b] = ends_of(cable);
    const bool to_a = fabric.enough(fabric.towards(a));
    const bool to_b = fabric.enough(fabric.towards(b));
    if (to_a && to_b) {
      findings.on(cable).pass("probed both ways, in both sizes");
    } else if (fabric.is_counted(cable)) {
      findings.on(cable).pass("its ports counted traffic both ways");
    } else if (fabric.has_confirmed_fault_on(cable)) {
      findings.on(cable).skip("traces end at it; see fabric.loss");
    } else {
      const Error& obstacle = fabric.cables[index_of(cable)].obstacle;
      findings.on(cable).error(
          {fmt::format("not covered{}: {}", to_a || to_b ? " in one direction" : "", obstacle.message),
           obstacle.remedy});
    }
  }
}

}  // namespace

Check fabric_coverage() {
  return {{.id = "fabric.coverage",
           .summary = "enough traced probes crossed the cable in both directions",
           .reads = "The traced paths and packet counts of the probes.",
           .why = "A cable that no probe is known to have crossed is untested, even if all other cables are healthy.",
           .remedy = "Fix the cause that the finding names, and run again.",
           .is_essential = true},
          judge_fabric_coverage};
}

}  // namespace starctl::checks
