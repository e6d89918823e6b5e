#pragma once

#include <map>
#include <set>
#include <tuple>

#include "reports/merge/coverage.h"
#include "reports/merge/replaced_hosts.h"
#include "reports/merge/retests.h"

namespace starctl {

// Makes one report of runs that are added from the newest to the oldest. No run is needed after it was added.
class RunMerger {
 public:
  explicit RunMerger(const Inventory& newest);
  RunMerger(const RunMerger&) = delete;
  RunMerger& operator=(const RunMerger&) = delete;

  // `has_older` spares the last run the work of noting what it replaces.
  void add(JudgedRun run, bool has_older);
  // In its place among the runs, so that only newer ones can have fixed anything.
  void compare_with(const JudgedRun& old);
  RunReport finish() &&;

 private:
  using Subject = std::tuple<std::string, std::string, std::string>;  // the check, the device and the component

  void index_findings();
  void add_todays_objections(std::vector<Shift>& shifts) const;
  void keep_if_current(const Finding& finding, const JudgedRun& run, const Renumbering& in_newest);
  void add_assets(JudgedRun& run, const Renumbering& in_newest);

  RunReport report_;
  std::size_t newer_runs_ = 0;  // than the one compared with
  Retests retests_;
  StageCoverage coverage_;
  ReplacedHosts replaced_;
  std::multimap<Subject, std::size_t> places_;  // in the report's findings, of the runs before this one
  std::set<std::pair<DeviceId, std::string>> listed_assets_;
};

}  // namespace starctl
