#include "playbooks/stages/collection.h"
#include "playbooks/stages/login/stage.h"

namespace starctl {

bool LoginStage::collect(Collection& run) const {
  return run.fleet.log_in(run.cluster.hosts, run.plan.scope.switches());
}

}  // namespace starctl
