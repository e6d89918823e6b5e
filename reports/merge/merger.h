#pragma once

#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "reports/merge/coverage.h"
#include "reports/merge/rack_traffic.h"
#include "reports/merge/retests.h"

namespace starctl {

// Merges runs into one report. Add them from the newest to the oldest. A run can be freed once it has been added.
class RunMerger {
 public:
  RunMerger(const Inventory& newest, Terms terms, std::chrono::sys_seconds now);
  RunMerger(const RunMerger&) = delete;
  RunMerger& operator=(const RunMerger&) = delete;

  const Inventory& inventory() const { return report_.inventory; }

  // `has_older` is false for the oldest run. No earlier result is left to replace, so its retests are not recorded.
  void add(JudgedRun run, bool has_older);
  // For --compare. Call it after adding the runs that are newer than `old`: only they can have fixed its problems.
  void compare_with(JudgedRun old);
  // `waive` applies waivers to the findings of the report's own checks.
  RunReport finish(const std::function<void(std::vector<Finding>&)>& waive) &&;

 private:
  using Subject = std::tuple<std::string, std::string, std::string>;  // the check, the device and the component

  void add_current_problems(std::vector<FindingChange>& changes) const;
  void keep_if_current(const Finding& finding, const JudgedRun& run, const IdMap& in_newest, OlderResults& older);
  void drop_passes_of_exchanged_parts();
  void settle_repairs();
  void add_assets(JudgedRun& run, const IdMap& in_newest);

  RunReport report_;
  std::size_t newer_runs_ = 0;  // how many runs are newer than the one given to compare_with
  Retests retests_;
  StageCoverage coverage_;
  RackTraffic racks_;
  Exchanges exchanges_;
  std::multimap<Subject, std::size_t> places_;  // indexes into the report's findings
  std::set<std::pair<DeviceId, std::string>> listed_assets_;
};

}  // namespace starctl
