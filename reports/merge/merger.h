#pragma once

#include <map>
#include <set>
#include <tuple>

#include "reports/merge/coverage.h"
#include "reports/merge/retests.h"

namespace starctl {

// Merges runs into one report. Add them from the newest to the oldest. A run can be freed once it has been added.
class RunMerger {
 public:
  explicit RunMerger(const Inventory& newest);
  RunMerger(const RunMerger&) = delete;
  RunMerger& operator=(const RunMerger&) = delete;

  // `has_older` is false for the oldest run. No earlier result is left to replace, so its retests are not recorded.
  void add(JudgedRun run, bool has_older);
  // For --compare. Call it after adding the runs that are newer than `old`: only they can have fixed its problems.
  void compare_with(const JudgedRun& old);
  RunReport finish() &&;

 private:
  using Subject = std::tuple<std::string, std::string, std::string>;  // the check, the device and the component

  struct Serials {
    std::string newest;    // a host's serial number in the newest run that read it
    std::string oldest{};  // and in the oldest such run so far
  };

  IdMap same_machines_in(const JudgedRun& run, const IdMap& in_newest);
  void add_current_problems(std::vector<FindingChange>& changes) const;
  void keep_if_current(const Finding& finding, const JudgedRun& run, const IdMap& in_newest);
  void add_assets(JudgedRun& run, const IdMap& in_newest);

  RunReport report_;
  std::size_t newer_runs_ = 0;  // how many runs are newer than the one given to compare_with
  Retests retests_;
  StageCoverage coverage_;
  std::map<DeviceId, Serials> serials_;
  std::set<DeviceId> replaced_;
  std::multimap<Subject, std::size_t> places_;  // indexes into the report's findings
  std::set<std::pair<DeviceId, std::string>> listed_assets_;
};

}  // namespace starctl
