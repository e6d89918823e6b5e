#pragma once

#include "configure/device_plan.h"
#include "devices/fleet/fleet.h"
#include "reports/model/configuration.h"

// Reads and changes the switches that are configured through their API, each with its own confirmed commit.
namespace starctl::configure {

// The configurations of those of the devices that are configured through their API.
class ApiConfigurations {
 public:
  ApiConfigurations(Fleet& fleet, const Inventory& inventory, const ClusterFacts& facts,
                    const std::vector<DeviceId>& devices);

  // Adds the device's configuration to the output of its shell steps. Such a switch need not have a working shell.
  Result<std::vector<Captured>> added_to(Result<std::vector<Captured>> steps, DeviceId device) const;

 private:
  std::map<DeviceId, Result<std::vector<Captured>>> items_;
};

inline bool is_committed_by_api(const Edit& edit) { return any_kept_by(edit.settings, Persistence::commit); }

// What the edit sends: its commands, or while it is being restored, its undos in reverse order. A rollback sends only
// what is due in its plan.
std::vector<std::string> api_commands_of(const Edit& edit, const RollbackPlan* rollback);

// These two queue a request, and write its result when the pool next finishes.
void queue_prepare(Fleet& fleet, const Device& device, Candidate candidate, Result<std::string>& name);
using CommitStep = Result<AttemptAnswer> (*ConfirmedCommit::*)(SwitchApi&, const Candidate&);
void queue_commit_step(Fleet& fleet, const Device& device, CommitStep step, Candidate candidate,
                       Result<AttemptAnswer>& answer);

}  // namespace starctl::configure
