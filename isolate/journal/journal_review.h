#pragma once

#include "devices/fleet/fleet.h"
#include "evidence/cluster_facts.h"
#include "isolate/journal/journal.h"

namespace starctl {

// Holds a run against the journal, so that it does not blame the cluster for what starctl did. Make it after `recover`.
class JournalReview {
 public:
  // A blank folder means that there is no journal to review. A run that `tests_ports` writes to the journal itself.
  JournalReview(Fleet& fleet, const Inventory& inventory, std::string state_folder, bool tests_ports);

  // For the end of the run. It records the links that may be down by starctl's doing: any, if another starctl changed
  // the fabric meanwhile, and those that are shut, if the journal cannot be read. It returns what there is to tell
  // the user, such as an isolated part that has come back.
  std::vector<std::string> conclude(const ClusterFacts& facts) const;

 private:
  Fleet& fleet_;
  const Inventory& inventory_;
  std::string state_folder_;
  bool tests_ports_;
  Result<FabricChanges> at_start_;
};

}  // namespace starctl
