#pragma once

#include <memory>
#include <vector>

#include "devices/fleet/fleet.h"
#include "devices/fleet/scheduler.h"
#include "devices/fleet/switch_driver.h"
#include "devices/isolation.h"

namespace starctl {

// Reads and applies actions on every kind of device. An interruption does not stop a call.
class ActionRunner {
 public:
  ActionRunner(Fleet& fleet, const Inventory& inventory) : fleet_(fleet), inventory_(inventory) {}

  // Opens a shell on the actions' devices now, so that neither a change nor its undo has to wait for a login.
  void log_in_ahead(const std::vector<DeviceAction>& actions);
  std::vector<Result<ActionState>> read(const std::vector<DeviceAction>& actions);
  // Tries every action, even after one fails. Moving an action to its present position changes nothing.
  Outcome move(const std::vector<DeviceAction>& actions, Position to, const std::string& reason);
  std::vector<ShownCommand> commands_for(const std::vector<DeviceAction>& actions, Position to,
                                         const std::string& reason);

  std::unique_ptr<Scheduler> scheduler_of(DeviceActionKind kind) const;
  // The inventory's name for a scheduler's node.
  std::string host_of_node(const std::string& node) const;
  bool is_interrupted() const { return fleet_.is_interrupted(); }

 private:
  Result<DeviceId> runner_of(const DeviceAction& action) const;
  // The method for a port or traffic action.
  const ActionMethod& method_for(const DeviceAction& action) const;
  HttpsSwitchApi api_for(const DeviceAction& action, const ApiControl& control) const;
  void read_by_shell(const std::vector<DeviceAction>& actions, std::vector<Result<ActionState>>& readings);
  // Returns the actions that are left for the shell.
  Result<std::vector<DeviceAction>> move_by_api(const std::vector<DeviceAction>& actions, Position to);

  Fleet& fleet_;
  const Inventory& inventory_;
};

}  // namespace starctl
