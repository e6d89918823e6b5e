#pragma once

#include <string>
#include <vector>

#include "checks/check.h"
#include "checks/load/fault_localization.h"

namespace starctl {

// The grades of NCCL runs on single hosts or on groups of hosts. In `attempts` and `localization`, a part is a host.
struct NcclGrades {
  std::vector<const CollectiveRun*> runs{};
  std::vector<Attempt> attempts{};  // one for each run
  std::vector<double> scores{};     // each run's bus bandwidth in its first and largest collective; 0 if it failed
  std::vector<double> least{};      // each run's lowest good score
  FaultLocalization localization{};
};

NcclGrades grade_nccl_hosts(const Cluster& cluster);
// Pairs are compared with the median pair. A larger group may be slower, because its rings cross more switches.
NcclGrades grade_nccl_groups(const Cluster& cluster);
// The error that best explains why a run failed. Null if a host was lost or the run did not fail.
const AgentError* first_error_of(const CollectiveRun& run);
std::string describe_nccl_run(const CollectiveRun& run, double score);

}  // namespace starctl
