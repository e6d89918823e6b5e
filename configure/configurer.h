#pragma once

#include "configure/edit_scripts.h"
#include "configure/waves.h"
#include "devices/fleet/fleet.h"
#include "isolate/journal/journal.h"

namespace starctl::configure {

using AppliedSettings = std::map<DeviceId, std::vector<Setting>>;  // in the order of applying

// Reads the live cluster anew for each question.
class Surveyor {
 public:
  virtual ~Surveyor() = default;
  // Empty if interrupted.
  virtual std::optional<std::vector<DevicePlan>> survey(const std::vector<DeviceId>& devices) = 0;
  // For each device, how to undo these settings of it. Empty if interrupted.
  virtual std::optional<std::vector<Reversal>> survey_reversals(const AppliedSettings& applied) = 0;
  virtual std::vector<Objection> jobs_on(const std::vector<DeviceId>& hosts) = 0;
  virtual void announce(const std::string& news) = 0;
};

struct RolloutOptions {
  std::set<Guard> overrides{};
  Millis revert_after = std::chrono::minutes(3);
  SettingStep last_step = SettingStep::tuning;
};

// `configure plan`. It changes nothing.
ConfigureReport plan_settings(Surveyor& surveyor, const std::vector<DeviceId>& devices, SettingStep last_step);

// The order of applying and rolling back. Each edit is in the journal before its device is told. Without a journal
// nothing is changed, and the guards are still asked.
class Configurer {
 public:
  Configurer(Fleet& fleet, const Inventory& inventory, Surveyor& surveyor, Journal* journal, RolloutOptions options)
      : fleet_(fleet), inventory_(inventory), surveyor_(surveyor), journal_(journal), options_(std::move(options)) {}

  // `rollouts` are the journal's.
  Result<ConfigureReport> apply(const std::vector<DeviceId>& devices, std::vector<Rollout> rollouts);
  Result<ConfigureReport> roll_back(std::vector<Rollout> rollouts);

 private:
  using Places = std::vector<std::size_t>;  // of edits in a rollout
  using Answers = std::vector<Result<AttemptAnswer>>;

  Answers tell(const Rollout& rollout, const Places& places, const std::function<std::string(const Edit&)>& script_of,
               std::size_t timeouts, const std::string& what);
  Result<Answers> begin(Rollout& rollout, const Places& places, Direction direction);
  Outcome confirm(Rollout& rollout, const Places& places);
  Outcome settle(Rollout& rollout, Places places, Millis patience);
  Outcome settle_leftovers(std::vector<Rollout>& rollouts, ConfigureReport& report);
  bool is_refused(const std::vector<DeviceId>& devices, std::vector<Objection> objections, ConfigureReport& report);

  bool read_back(Rollout& rollout, const Places& places, DevicePlans& latest);
  Outcome apply_wave(const Wave& wave, SettingStep last, DevicePlans& latest, Rollout& rollout,
                     ConfigureReport& report);
  Outcome apply_waves(DevicePlans& latest, Rollout& rollout, ConfigureReport& report);

  Result<std::set<std::string>> restore_waves(Rollout& rollout, ConfigureReport& report);
  Outcome restore_wave(Rollout& rollout, const Places& places, ConfigureReport& report);
  void check_restored(const Rollout& rollout, const std::vector<DeviceId>& devices, ConfigureReport& report);

  Fleet& fleet_;
  const Inventory& inventory_;
  Surveyor& surveyor_;
  Journal* journal_;
  RolloutOptions options_;
  std::map<std::string, Reversal> reversals_;  // of the rollback under way, by device
};

// For the files of this class.
std::string new_token();
void add_edit_reports(const Rollout& rollout, ConfigureReport& report);
std::string describe_wave(const Rollout& rollout, const std::vector<std::size_t>& places);

}  // namespace starctl::configure
