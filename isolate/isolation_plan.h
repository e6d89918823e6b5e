#pragma once

#include "isolate/live_state.h"

namespace starctl {

// The actions that isolate a part, the capacity that remains, and the guards' objections.
struct IsolationPlan {
  std::vector<DeviceAction> actions{};
  std::vector<Objection> objections{};
  std::vector<std::string> capacity{};
  std::vector<std::string> jobs{};
  std::string nccl_ib_hca{};  // a value for NCCL_IB_HCA that excludes the isolated port
  std::string undrained{};    // affected hosts that no scheduler can drain
  std::vector<std::string> notes{};
};

// The hosts that cannot run a job at full speed without the part. A host is not listed if its bond keeps a member.
std::vector<DeviceId> hosts_lost_with(const Inventory& inventory, const Part& part, const std::vector<bool>& up);

// Changes nothing. Parts that `history` lists as isolated count as out of service, whatever the devices say. So do
// cables that probes showed to be unused in either direction.
IsolationPlan plan_isolation(const Inventory& inventory, const Part& part, const LiveState& live,
                             const std::vector<Isolation>& history, WallTime now);

// The earliest time at which a part that keeps failing may be restored.
WallTime hold_down_until(const Inventory& inventory, const Isolation& isolation, const std::vector<Isolation>& history);

bool is_about(const Inventory& inventory, const Isolation& isolation, const Part& part);

// Describes a host or leaf that could reach the others before, but not after. `before` and `after` say by CableId which
// cables carry traffic. `leaving` is a switch that is meant to be cut off.
std::optional<std::string> cut_off_by(const Inventory& inventory, const std::vector<bool>& before,
                                      const std::vector<bool>& after, std::optional<DeviceId> leaving);

}  // namespace starctl
