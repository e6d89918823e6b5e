#pragma once

#include "configure/api_edits.h"
#include "configure/edit_scripts.h"
#include "configure/waves.h"
#include "devices/fleet/fleet.h"
#include "isolate/journal/journal.h"

namespace starctl::configure {

using AppliedSettings = std::map<DeviceId, std::vector<Setting>>;  // in the order they were applied

// Reads the live cluster again for every call. The `read_*` functions return nothing if they are interrupted.
class SettingsReader {
 public:
  virtual ~SettingsReader() = default;
  virtual std::optional<std::vector<DevicePlan>> read_plans(const std::vector<DeviceId>& devices) = 0;
  virtual std::optional<std::vector<RollbackPlan>> read_rollbacks(const AppliedSettings& applied) = 0;
  virtual std::vector<Objection> jobs_affected_by(const std::vector<DeviceId>& devices) = 0;
  virtual void announce(const std::string& news) = 0;
};

struct RolloutOptions {
  std::set<Guard> overrides{};
  Millis revert_after = std::chrono::minutes(3);  // how long a device waits for the confirmation
  SettingStep last_step = SettingStep::tuning;    // settings of later steps are not applied
};

// Implements `configure plan`, which changes nothing.
ConfigureReport plan_settings(SettingsReader& reader, const std::vector<DeviceId>& devices, SettingStep last_step);

// Applies and rolls back settings, wave by wave. An edit (the changes to one device) is stored in the journal before it
// is sent. The wave's devices are then read again, and their edits are confirmed only if all are healthy. A device
// reverts an unconfirmed edit by itself. Without a journal, the guards are checked and nothing is changed.
class Configurer {
 public:
  Configurer(Fleet& fleet, const Inventory& inventory, SettingsReader& reader, Journal* journal, RolloutOptions options)
      : fleet_(fleet), inventory_(inventory), reader_(reader), journal_(journal), options_(std::move(options)) {}

  // `rollouts` come from the journal.
  Result<ConfigureReport> apply(const std::vector<DeviceId>& devices, std::vector<Rollout> rollouts);
  Result<ConfigureReport> roll_back(std::vector<Rollout> rollouts);

 private:
  using Indexes = std::vector<std::size_t>;  // into Rollout::edits
  using Answers = std::vector<Result<AttemptAnswer>>;

  DeviceId device_of(const Edit& edit) const { return inventory_.find_device(edit.device).value_or(DeviceId{}); }
  Candidate candidate_of(const Edit& edit) const;
  // Sends each device its script, or takes that step of its own commit.
  Answers send(const Rollout& rollout, const Indexes& indexes, CommitStep step,
               const std::function<std::string(const Edit&)>& script_of, std::size_t timeouts, const std::string& what);
  std::map<std::size_t, Error> prepare_candidates(Rollout& rollout, const Indexes& indexes);
  Result<Answers> begin(Rollout& rollout, const Indexes& indexes, EditState under_way);
  Outcome confirm(Rollout& rollout, const Indexes& indexes);
  Outcome settle(Rollout& rollout, Indexes indexes, Millis timeout);
  Outcome settle_leftovers(std::vector<Rollout>& rollouts, ConfigureReport& report);
  bool is_refused(const std::vector<DeviceId>& devices, std::vector<Objection> objections, ConfigureReport& report);

  bool read_back(Rollout& rollout, const Indexes& indexes, DevicePlans& latest);
  Outcome apply_wave(const Wave& wave, SettingStep last, DevicePlans& latest, Rollout& rollout,
                     ConfigureReport& report);
  Outcome apply_waves(DevicePlans& latest, Rollout& rollout, ConfigureReport& report);

  Result<std::set<std::string>> restore_waves(Rollout& rollout, ConfigureReport& report);
  Outcome restore_wave(Rollout& rollout, const Indexes& indexes, ConfigureReport& report);
  void check_restored(const Rollout& rollout, const std::vector<DeviceId>& devices, ConfigureReport& report);

  Fleet& fleet_;
  const Inventory& inventory_;
  SettingsReader& reader_;
  Journal* journal_;
  RolloutOptions options_;
  std::set<std::string> with_factory_files_;  // of the running wave
  std::set<std::string> unsaved_;  // the devices that confirmed a change, but could not save it for the next boot
  std::map<std::string, RollbackPlan> rollbacks_;  // of the running rollback, by device
};

// Shared by the files that define Configurer: configurer.cpp, applying.cpp and rolling_back.cpp.
using DevicesByProblem = std::map<std::string, std::vector<std::string>>;
std::vector<Objection> objections_for(Guard guard, const DevicesByProblem& devices, const std::string& remedy);
ConfigureReport interrupted_report();
std::string new_token();
void add_edit_reports(const Rollout& rollout, ConfigureReport& report);
std::string describe_wave(const Rollout& rollout, const std::vector<std::size_t>& indexes);

}  // namespace starctl::configure
