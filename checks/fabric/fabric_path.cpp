#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

void judge_fabric_path(const SweepView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  const FabricFacts& fabric = cluster.fabric;
  for (const CableId cable : swept_cables(cluster, findings)) {
    const auto [a, b] = ends_of(cable);
    if (const auto found = fabric.miswirings.find(cable); found != fabric.miswirings.end()) {
      report_miswiring(inventory, found->second, findings);
    } else if (fabric.strays.contains(a) || fabric.strays.contains(b)) {
      const PortId source = fabric.strays.contains(a) ? a : b;
      findings.on(source).error(
          {"a flow took a path that is not in the plan: " + fabric.strays.at(source),
           "Look there for a routing loop, a cable missing from the cable sheet, or a planned switch that is live."});
    } else if (fabric.towards(a).both().sent + fabric.towards(b).both().sent > 0) {
      findings.on(cable).pass("no trace contradicts the plan");
    } else {
      findings.on(cable).skip("no trace crossed it; see fabric.coverage");
    }
  }
}

}  // namespace

void report_miswiring(const Inventory& inventory, const Miswiring& wrong, Findings& findings) {
  findings.on(wrong.port)
      .fail("cabled to " + inventory.target_of(peer_of(wrong.port)),
            "traces lead to " + (wrong.observed_port ? inventory.target_of(*wrong.observed_port)
                                                     : inventory[wrong.observed_device].name));
}

Check fabric_path() {
  return {{.id = "fabric.path",
           .summary = "the traced paths of the probes match the cabling plan",
           .reads = "The address that answered at each hop of the traced probes.",
           .why = "If the plan is wrong, a diagnosis sends the technician to the wrong cable.",
           .remedy = "Move the cable to its planned port, or correct the cable sheet.",
           .blames = Blames::cable,
           .is_essential = true},
          judge_fabric_path};
}

}  // namespace starctl::checks
