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
  return {cluster, fabric};
}

}  // namespace starctl
