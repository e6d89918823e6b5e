#include "playbooks/stages/collection.h"
#include "playbooks/stages/hosts/stage.h"

namespace starctl {

bool HostChecksStage::collect(Collection& run) const {
  return run.capture_hosts() &&
         (!run.stage.wants(OptionalCollector::bmc) || run.fleet.read_bmcs(run.cluster.hosts, run.options.bmc));
}

}  // namespace starctl
