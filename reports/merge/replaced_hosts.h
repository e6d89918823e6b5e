#pragma once

#include <map>
#include <set>
#include <string>

#include "reports/merge/judged_run.h"

namespace starctl {

// Follows each host's serial number back through the runs. A run that read none is taken to have met the same machine
// as the next newer one.
class ReplacedHosts {
 public:
  // Leaves out the hosts, and their cables, where this run met another machine than stands there now.
  Renumbering same_machines_in(const JudgedRun& run, const Renumbering& in_newest);
  std::vector<DeviceId> all() const { return {replaced_.begin(), replaced_.end()}; }

 private:
  struct Serials {
    std::string newest;
    std::string oldest;
  };

  std::map<DeviceId, Serials> serials_;
  std::set<DeviceId> replaced_;
};

}  // namespace starctl
