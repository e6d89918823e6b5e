#pragma once

#include "configure/device_plan.h"
#include "reports/model/configuration.h"

namespace starctl::configure {

// The scripts that carry out an edit on its device. scripts/edit.sh explains how an unconfirmed edit is reverted.

struct AttemptLimits {
  Millis commands;      // for running the edit's commands
  Millis confirmation;  // for confirming them; after it, the device reverts the edit
};

std::string apply_script(const Edit& edit, const Device& device, const AttemptLimits& limits);
// Skips the settings that the rollback leaves alone.
std::string undo_script(const Edit& edit, const RollbackPlan& rollback, const Device& device,
                        const AttemptLimits& limits);
std::string confirm_script(const Edit& edit);
// Reverts the attempt if it is pending, and cancels it if it has not started.
std::string settle_script(const Edit& edit);

Result<AttemptAnswer> answer_in(const Result<std::string>& output);

// The device's whole planned state, for a site that deploys with its own tools.
FilesByName site_files(const Device& device, const std::vector<Setting>& settings);

}  // namespace starctl::configure
