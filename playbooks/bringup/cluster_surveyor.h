#pragma once

#include "configure/configurer.h"
#include "configure/subject.h"
#include "playbooks/runner.h"
#include "playbooks/session.h"

namespace starctl {

// A plan that reads what `configure` needs: tuning too, if any host names a profile.
Result<RunPlan> settings_plan(Manifest manifest, Inventory inventory, Profiles profiles);

class ClusterSurveyor : public configure::Surveyor {
 public:
  ClusterSurveyor(Session& session, const configure::Intent& intent, const RunOptions& options, Progress& progress)
      : session_(session), intent_(intent), assumed_idle_(options.assumed_idle), progress_(progress) {}

  std::optional<std::vector<DevicePlan>> survey(const std::vector<DeviceId>& devices) override;
  std::optional<std::vector<configure::Reversal>> survey_reversals(const configure::AppliedSettings& applied) override;
  std::vector<Objection> jobs_on(const std::vector<DeviceId>& hosts) override;
  void announce(const std::string& news) override { progress_.announce(news); }

 private:
  struct Answered {
    configure::Subject subject;
    Result<std::vector<Captured>> answers;
  };

  std::optional<std::vector<Answered>> ask(const std::vector<DeviceId>& devices,
                                           const configure::AppliedSettings& applied);
  bool read(const std::vector<DeviceId>& devices);
  std::map<DeviceId, std::vector<Finding>> tuning_findings(const std::vector<DeviceId>& devices) const;

  Session& session_;
  const configure::Intent& intent_;
  std::set<std::string> assumed_idle_;
  Progress& progress_;
  std::map<DeviceId, std::set<std::string>> access_;
  std::set<DeviceId> silent_;  // they gave no login when last read
};

}  // namespace starctl
