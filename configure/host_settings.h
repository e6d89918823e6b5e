#pragma once

#include "checks/finding.h"
#include "devices/settings/later_changes.h"

namespace starctl::configure {

// Settings that only hosts have. A `*_steps` function returns the shell steps whose output its `add_*` function needs.

void add_bonds(const Snapshot& snapshot, std::vector<Setting>& settings);

// Routing rules, rp_filter and ARP settings.
std::string rail_steps();
void add_rails(const Snapshot& snapshot, DevicePlan& plan);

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
