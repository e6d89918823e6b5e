#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "devices/isolation.h"
#include "isolate/guards.h"

namespace starctl {

// What probes showed of a cable. One that is up may still carry nothing, because no route uses it.
enum class Forwarding : std::uint8_t {
  unknown,  // no probe could have shown it
  seen,     // probes crossed it both ways and arrived
  unused    // probes went around it, or died on it, in at least one direction
};

// What the guards know of the cluster as it is now. The maps hold only what was asked about.
struct LiveState {
  std::vector<bool> up;                  // by CableId: it has a link, and no BGP session over it is down
  std::vector<bool> is_read;             // at one end at least
  std::vector<Forwarding> forwarding{};  // by CableId; empty until the fabric has been probed
  std::set<CableId> miswired{};
  std::map<CableId, std::string> own_paths{};  // why each must stay up
  std::map<PortId, Lever> ports{};             // the ends that can be shut
  std::map<DeviceId, Result<Lever>> drains{};  // for each switch that has BGP sessions
  std::set<DeviceId> perhaps_in_band{};        // switches that have no shell to say how they are reached
  std::map<PortId, std::string> rdma_names{};
  std::map<DeviceId, Error> cannot_shut{};         // why: the device was not read, or its OS has no port control
  std::map<DeviceId, std::string> jobs_seen{};     // on the hosts themselves
  std::map<DeviceId, std::string> jobs_unknown{};  // why a host could not tell
  std::optional<SchedulerKind> scheduler_kind{};
  Result<SchedulerState> scheduler = SchedulerState{};
};

// From a look at the fabric, about these cables. The scheduler is left to the caller.
LiveState live_state_of(const Inventory& inventory, const ClusterFacts& facts, const FabricView& view,
                        const Occupancy& occupancy, const PoolOptions& options, const std::vector<CableId>& cables);

}  // namespace starctl
