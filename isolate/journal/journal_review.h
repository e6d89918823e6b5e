#pragma once

#include "devices/fleet/fleet.h"
#include "evidence/cluster_facts.h"
#include "isolate/journal/journal.h"

namespace starctl {

// Checks a run against the journal, so that the cluster is not blamed for starctl's own changes. Create it after
// `recover` (executor.h).
class JournalReview {
 public:
  // An empty directory name means that there is no journal. A run that `tests_ports` writes to the journal itself.
  JournalReview(Fleet& fleet, const Inventory& inventory, std::string state_dir, bool tests_ports);

  // Called at the end of the run. It records the links that starctl may have taken down: all links if another starctl
  // changed the fabric meanwhile, and the disabled links if the journal cannot be read. It returns messages for the
  // user, such as an isolated part that is back in service.
  std::vector<std::string> conclude(const ClusterFacts& facts) const;

 private:
  Fleet& fleet_;
  const Inventory& inventory_;
  std::string state_dir_;
  bool tests_ports_;
  Result<FabricChanges> at_start_;
};

}  // namespace starctl
