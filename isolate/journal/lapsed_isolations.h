#pragma once

#include <functional>
#include <map>

#include "devices/fleet/actions.h"

// An isolated part that is back in service. starctl never saves a switch's configuration, because that would also save
// other people's unsaved changes. So a reboot brings an isolated port back up, while the journal still lists it as out.
namespace starctl {

struct LapsedIsolation {
  std::string target;
  // True if a port or a switch is back. A drained host is different: a drain survives reboots, so a person lifted it.
  bool is_in_the_fabric = false;
};

// Says what happened and what to do about it.
std::string describe(const LapsedIsolation& lapsed);

struct IsolationStates {
  std::vector<LapsedIsolation> lapsed{};
  std::map<std::string, Error> unread{};  // by target
};

// Asks the devices whether the parts that the journal lists as out still are. It changes nothing and takes no lock.
// Devices for which `may_ask` is false are skipped, so that a dead device does not cost a second timeout.
IsolationStates read_isolation_states(ActionRunner& actions, const Inventory& inventory, const std::string& state_dir,
                                      const std::function<bool(DeviceId)>& may_ask = {});

}  // namespace starctl
