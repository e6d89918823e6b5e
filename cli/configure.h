#pragma once

#include "cli/run_flags.h"
#include "playbooks/bringup/configure_cluster.h"

namespace starctl {

struct ConfigureFlags {
  RunFlags run;
  std::vector<std::string> overrides;
  std::string revert_after;
  std::string files;
  bool full = false;  // the acceptance step of a bring-up includes the disruptive stages

  // Adds --override and --revert-after.
  void add_guards_to(CommandLine& command);
};

// `bringup_until` is the last step that this part of a bring-up applies. In a bring-up, --hosts also selects the hosts'
// switches.
Result<ConfigureReport> run_configure(const ConfigureFlags& flags, ConfigureVerb verb,
                                      std::optional<SettingStep> bringup_until = {});

Result<Exit> print(const ConfigureReport& report, const OutputFlags& output);

Result<Exit> bring_up(const ConfigureFlags& flags);

}  // namespace starctl
