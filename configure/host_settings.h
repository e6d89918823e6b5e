#pragma once

#include "checks/finding.h"
#include "devices/settings/later_changes.h"

namespace starctl::configure {

// Settings that only hosts have. A `*_steps` function returns the shell steps whose output its `add_*` function needs.

// Bonds and rails, and whatever keeps them and the ports' own settings over a flap and a reboot.
std::string host_network_steps(const Snapshot& snapshot);
void add_host_network(const Snapshot& snapshot, DevicePlan& plan);

// For a rollback: reads the settings that only hosts have, and passes the others to `on_linux`.
PresentValueReader with_host_values(PresentValueReader on_linux);

// The shell functions that the commands of a port's saved configuration call.
std::string_view network_manager_functions();
bool is_saved_config(const Setting& setting);

// The checks decide which tuning is wrong, so that `configure` and `validate` always agree. This code only fixes it.
using TuningFindings = std::vector<Finding>;
std::vector<std::string> tuning_check_ids();
std::string tuning_steps(const TuningFindings& findings);
void add_tuning(const Snapshot& snapshot, const TuningFindings& findings, DevicePlan& plan);

bool is_tuning_setting(const Setting& setting);
// For a rollback. Empty if the setting's check has no result for the host.
std::optional<PresentValue> present_tuning(const Snapshot& snapshot, const TuningFindings& findings,
                                           const Setting& made);

}  // namespace starctl::configure
