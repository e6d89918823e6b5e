#include "diagnose/affected_flows.h"
#include "diagnose/assessment.h"
#include "playbooks/stages/sweep/stage.h"

namespace starctl {

SweepView SweepStage::assess(Assessment& run) const {
  const Cluster& cluster = run.cluster;
  const ClusterFacts& facts = cluster.facts;
  FabricFacts& fabric = run.diagnosis.fabric.emplace(
      assess_fabric(SweepScope(cluster.inventory, cluster.scope, facts, cluster.hosts), facts, probes));
  if (facts.stages.at(run.stage.name) == StageEnd::interrupted) {
    for (CableMeasurement& cable : fabric.cables) cable.obstacle = {"the sweep was cut short", "Run again."};
  }
  run.result.sweep = {affected_flows_in(cluster.inventory, facts.sweep, fabric),
                      flows_probed_again(cluster.inventory, facts.sweep)};
  for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
    const CableMeasurement& cable = fabric.cables[i];
    const auto& tallies = fabric.has_confirmed_fault_on(id_at<CableId>(i)) ? cable.all : cable.clear;
    run.result.sweep.probes.push_back(tallies[0].both() + tallies[1].both());
  }
  return {cluster, fabric};
}

Strength SweepStage::strength(std::string_view check, const Inventory& /*inventory*/) const {
  Strength strength;
  if (!equals_any(check, {"fabric.loss", "fabric.order", "fabric.delay"})) return strength;
  strength.at_least("number of packets", probes.packets, with_separators(probes.packets));
  if (probes.probe_for) strength.lasts("prolonged probing", *probes.probe_for);
  if (check == "fabric.loss") strength.at_most("limit on loss", probes.max_loss.value, to_string(probes.max_loss));
  return strength;
}

}  // namespace starctl
