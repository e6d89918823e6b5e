#pragma once

#include "devices/settings/later_changes.h"
#include "devices/switches/confirmed_commit.h"

namespace starctl::configure {

using FilesByName = std::map<std::string, std::string>;

// How `starctl configure` changes the switches of one operating system. It only builds commands and reads their
// output. For an operating system without it, the differences from the plan are listed and nothing is applied.
struct SwitchConfiguration {
  // The shell steps (see shell_steps.h) whose output the next two functions read from the snapshot.
  std::string (*read_steps)(const Snapshot& snapshot);
  // Adds every planned setting with its commands, or sets `plan.unread`.
  void (*add_settings)(const Snapshot& snapshot, DevicePlan& plan);
  PresentValueReader (*present_values)(const Snapshot& snapshot);

  // The commands that save these settings in the switch's startup configuration. Null if there is a `commit`.
  std::vector<std::string> (*save_commands)(const std::vector<Setting>& settings);
  // The systemd services that lose settings when they start. The boot scripts run again after each.
  std::vector<std::string> services_that_lose_settings;
  // The settings in the switch's own file formats, for `configure plan -o`.
  FilesByName (*native_files)(const Device& device, const std::vector<Setting>& settings);
  // If set, the settings are read and changed through the switch's API, and not through its shell.
  const ConfirmedCommit* commit = nullptr;
};

}  // namespace starctl::configure
