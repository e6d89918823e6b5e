#pragma once

#include "configure/host_settings.h"
#include "devices/switches/switch_configuration.h"

namespace starctl::configure {

// Null if starctl cannot apply settings to the device.
const SwitchConfiguration* configuration_for(const Device& device);

// The shell steps that read the device's settings, after its facts are known. Empty if there is nothing to read.
std::string state_steps(const Snapshot& snapshot, const TuningFindings& tuning = {});

// Every setting that the inventory and the profile plan for the device. `answers` is the output of `state_steps`,
// and is stored in the snapshot.
DevicePlan plan_device(Snapshot& snapshot, Result<std::vector<Captured>> answers, const TuningFindings& tuning = {});

// What a rollback would do to one device in its present state.
struct RollbackPlan {
  // Each setting goes from its present value to its value before the apply. One with an obstacle is left alone.
  DevicePlan plan;
  std::set<std::string> still_needed{};   // left as applied, because something else depends on them
  std::vector<std::string> unreadable{};  // their present value could not be read
  std::string objection{};                // as in PresentValue

  std::set<std::string> left_alone() const {
    std::set<std::string> names;
    for (const Setting& each : plan.settings) {
      if (!each.obstacle.empty()) names.insert(each.name);
    }
    return names;
  }
};

// How to undo `snapshot.applied` without overwriting somebody's later change. `now` is the result of `plan_device`.
RollbackPlan plan_rollback(const Snapshot& snapshot, const DevicePlan& now, const TuningFindings& tuning = {});

}  // namespace starctl::configure
