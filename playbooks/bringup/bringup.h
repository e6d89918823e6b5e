#pragma once

#include <variant>

#include "playbooks/runner.h"
#include "reports/model/configuration.h"

namespace starctl {

// The steps of a bring-up. Each runs another starctl command, so the command line supplies them.
struct BringupSteps {
  std::function<Result<ConfigureReport>(SettingStep until)> configure;
  std::function<Result<RunResult>()> check_cabling;
  std::function<std::string()> new_run_directory;
  // With `earlier_run`, it repeats only what did not pass in that run.
  std::function<Result<RunResult>(const std::string& directory, const std::optional<std::string>& earlier_run)> accept;
};

struct BringupOptions {
  std::string journal_directory;
  std::string test_choices;              // the flags that select what is tested; a change of them starts a new run
  std::optional<Millis> lldp_timeout{};  // how long to wait for the neighbours of ports that were just brought up
  std::string out{};                     // the directory that the user named for the run, if any
};

// The result of the step at which a bring-up ended.
using BringupEnd = std::variant<ConfigureReport, RunResult>;

// Brings the ports up, checks the cabling, applies the other settings, and runs `acceptance`. It stops at the first
// step that does not pass.
Result<BringupEnd> run_bringup(const BringupSteps& steps, const RunPlan& acceptance, const BringupOptions& options,
                               Progress& progress);

}  // namespace starctl
