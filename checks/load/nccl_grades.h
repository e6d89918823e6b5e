#pragma once

#include <string>
#include <vector>

#include "checks/check.h"
#include "checks/load/blame.h"

namespace starctl {

// NCCL's runs on single hosts, or on groups of them. A part is a host.
struct NcclGrades {
  std::vector<const CollectiveRun*> runs{};
  std::vector<Attempt> attempts{};  // one for each
  std::vector<double> scores{};     // the bus bandwidth of each one's first and largest collective; 0 where it failed
  std::vector<double> least{};      // for it to be good
  Blame blame{};
};

NcclGrades grade_nccl_hosts(const Cluster& cluster);
// Pairs are held to the median pair. A larger group may fall further behind, as its rings cross more switches.
NcclGrades grade_nccl_groups(const Cluster& cluster);
// The trouble that tells most of why a run failed; null where a host was lost, or it did not fail.
const Trouble* first_trouble_of(const CollectiveRun& run);
std::string describe_nccl_run(const CollectiveRun& run, double score);

}  // namespace starctl
