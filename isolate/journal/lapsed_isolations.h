#pragma once

#include <functional>
#include <map>

#include "devices/fleet/levers.h"

// starctl saves no switch's configuration, since that would also save what others have left unsaved. So a reboot brings
// an isolated port back up, while the journal still holds it as out.
namespace starctl {

struct LapsedIsolation {
  std::string target;
  // A port or a switch's traffic is back. A scheduler keeps a drain over reboots, so only a person can have lifted one.
  bool is_in_the_fabric = false;
};

// With what to do about it.
std::string describe(const LapsedIsolation& lapsed);

struct IsolationStates {
  std::vector<LapsedIsolation> lapsed{};
  std::map<std::string, Error> unread{};  // by target
};

// Asks the devices whether what the journal holds as out still is. It changes nothing, and needs no turn at the
// journal. Devices that fail `may_ask` are left alone, so that a dead one costs no second timeout.
IsolationStates read_isolation_states(Levers& levers, const Inventory& inventory, const std::string& state_folder,
                                      const std::function<bool(DeviceId)>& may_ask = {});

}  // namespace starctl
