#pragma once

#include "cli/run_flags.h"
#include "reports/model/configuration.h"

namespace starctl {

struct ConfigureFlags {
  RunFlags run;
  std::vector<std::string> overrides;
  std::string revert_after;
  std::string files;
  bool full = false;  // bring-up's acceptance is run as with --apply

  // Those of a change, beyond a run's own.
  void add_guards_to(CommandLine& command);
};

enum class ConfigureVerb : std::uint8_t { plan, apply, rollback };

// Bring-up raises every planned port, takes the settings in two parts, and reads --hosts as a run does.
Result<ConfigureReport> configure_cluster(const ConfigureFlags& flags, ConfigureVerb verb,
                                          std::optional<SettingStep> bringup_until = {});

Result<Exit> print(const ConfigureReport& report, const OutputFlags& output);

Result<Exit> bring_up(const ConfigureFlags& flags);

}  // namespace starctl
