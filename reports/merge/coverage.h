#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "reports/merge/judged_run.h"

namespace starctl {

// Tracks the hosts and cables on which each check has run. Each stage of a validation must cover the whole plan.
class StageCoverage {
 public:
  explicit StageCoverage(const Inventory& newest) : newest_(newest) {}

  void add(const JudgedRun& run, const IdMap& in_newest);

  std::vector<ReportedStage> stages() const { return {stages_.begin(), stages_.end()}; }
  std::vector<Gap> gaps() const;
  std::size_t hosts_without_acceptance() const;

 private:
  struct TestedParts {
    std::vector<bool> hosts;
    std::vector<bool> cables;
  };
  struct KnownStage : ReportedStage {
    std::set<std::string> required_checks{};
    bool tests_uplinks = false;
    bool was_skipped = false;
  };

  KnownStage& stage_named(const std::string& name);
  TestedParts tested_in(const StageResult& stage, const JudgedRun& run, const IdMap& in_newest) const;
  Gap gap_of(const KnownStage& stage) const;

  const Inventory& newest_;
  std::vector<KnownStage> stages_;
  std::map<std::string, TestedParts> checks_;
  std::set<DeviceId> in_an_acceptance_;
};

}  // namespace starctl
