#include "devices/switches/fabric_survey.h"
#include "playbooks/judge/shut_links.h"
#include "playbooks/stages/cabling/stage.h"

namespace starctl {

FabricView& assess_cabling(Assessment& run, ReadKind read_kind) {
  const Cluster& cluster = run.cluster;
  FabricView& fabric = run.fabric.emplace(view_fabric(cluster.inventory, cluster.scope, cluster.facts, read_kind));
  if (cluster.facts.interference) excuse_missing_cables(*cluster.facts.interference, fabric.cabling);
  return fabric;
}

CablingView CablingStage::assess(Assessment& run) const {
  const FabricView& fabric = assess_cabling(run, ReadKind::cabling);
  run.result.cabling = fabric.cabling;
  return {run.cluster, fabric};
}

}  // namespace starctl
