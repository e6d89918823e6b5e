#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "reports/merge/exchanges.h"

namespace starctl {

// How far some checks of one stage cover the plan.
struct Coverage {
  std::size_t hosts = 0;   // that need them
  std::size_t cables = 0;  // likewise; 0 for a stage that tests only hosts
  Gap gap{};
  std::size_t untested_cables = 0;   // with those of the gap's hosts
  std::optional<RunIndex> oldest{};  // of the runs that count
  std::optional<Millis> shortest{};  // the soak or bit error test, among those that count
  bool has_exchanged_parts = false;  // a part of the gap was tested only before its exchange
  std::string weakness{};            // how a run that would have filled the gap fell short of the terms
  std::set<std::string> missing_checks{};

  bool is_complete() const { return gap.hosts.empty() && gap.cables.empty(); }
};

// Tracks the newest run in which each check tested each host and cable, at least as hard as the terms require.
class StageCoverage {
 public:
  StageCoverage(const Inventory& newest, const Terms& terms) : newest_(newest), terms_(terms) {}

  // Add the runs from the newest to the oldest.
  void add(const JudgedRun& run, const IdMap& in_newest, RunIndex index);
  // After the last run was added: only a sweep that is newer than the failure counts for a repaired cable.
  void note_repair(CableId cable, RunIndex failed_in);

  std::vector<ReportedStage> stages() const;  // in the order of the tests
  // A site's own checks are required on every host, once a validation has run them on any.
  const std::set<std::string>& site_checks() const { return site_checks_; }
  Coverage coverage_of(const StageTerms& stage, const std::vector<std::string>& checks,
                       const Exchanges& exchanges) const;

 private:
  using ShortRunIndex = std::uint16_t;  // there is one for every check on every cable
  static constexpr ShortRunIndex kNoRun = UINT16_MAX;

  struct Parts {
    std::vector<bool> hosts;
    std::vector<bool> cables;
  };
  struct CheckHistory {
    std::vector<ShortRunIndex> hosts{};
    std::vector<ShortRunIndex> cables{};
    std::string weakness{};
  };

  void add_stage(const StageResult& stage, const JudgedRun& run, const IdMap& in_newest, RunIndex index);
  void add_check(const std::string& check, const Parts& tested, const JudgedRun& run, const IdMap& in_newest,
                 RunIndex index);
  bool counts_on(DeviceId host, const std::string& check, const JudgedRun& run, std::string& weakness) const;
  bool counts_on(CableId cable, const std::string& check, const JudgedRun& run, std::string& weakness) const;
  bool was_asked_enough(DeviceId host, const std::string& check, const JudgedRun& run, const IdMap& in_newest,
                        std::string& weakness) const;
  bool was_asked_enough(CableId cable, const std::string& check, const JudgedRun& run, const IdMap& in_newest,
                        std::string& weakness) const;
  bool is_required_on(DeviceId host, RequiredOn required_on) const;
  std::string name_in_runs(const StageTerms& stage) const;
  std::vector<const CheckHistory*> histories_of(const std::vector<std::string>& checks,
                                                std::set<std::string>& missing) const;
  template <class Id>
  static bool is_tested(Id part, const AcceptanceTraits& stage, const std::vector<const CheckHistory*>& checks,
                        const Exchanges& exchanges, Coverage& coverage);

  const Inventory& newest_;
  const Terms& terms_;
  std::map<std::pair<std::string, std::string>, Strength> newest_profile_values_;
  std::vector<ReportedStage> stages_;
  std::set<std::string> skipped_stages_;
  std::set<std::string> site_checks_;
  std::map<std::string, CheckHistory> checks_;
  std::map<DeviceId, Millis> soaks_;
  std::map<CableId, Millis> bit_error_tests_;
  std::map<DeviceId, bool> has_gpus_;
  std::set<DeviceId> has_mounts_;
};

}  // namespace starctl
