#include "playbooks/stages/cabling/stage.h"
#include "playbooks/stages/collection.h"

namespace starctl {

bool CablingStage::collect(Collection& run) const {
  if (!run.capture_hosts()) return false;
  PortReader reader(run.fleet, run.plan.inventory, run.plan.scope, run.cluster.facts);
  return reader.read_devices(run.plan.scope.devices(), ReadKind::cabling) && reader.scan_subnets(ReadKind::cabling) &&
         run.listen_where_silent(reader, ReadKind::cabling, listen);
}

}  // namespace starctl
