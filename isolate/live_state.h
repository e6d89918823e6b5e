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
  unused    // probes avoided it, or were all lost on it, in at least one direction
};

// What the guards know about the present state of the cluster. The maps cover only the cables that were asked about.
struct LiveState {
  std::vector<bool> up;                  // by CableId: it has a link, and no BGP session over it is down
  std::vector<bool> is_read;             // by CableId: at least one end was read
  std::vector<Forwarding> forwarding{};  // by CableId; empty until the fabric has been probed
  std::set<CableId> miswired{};
  std::map<CableId, std::string> own_paths{};         // cables that carry starctl's own connection, with the reason
  std::map<PortId, DeviceAction> ports{};             // the ends that can be shut
  std::map<DeviceId, Result<DeviceAction>> drains{};  // for each switch that has BGP sessions
  std::set<DeviceId> perhaps_in_band{};               // switches without a shell that may be reached through the fabric
  std::map<PortId, std::string> rdma_names{};         // of hosts' ports, such as mlx5_0:1
  std::map<DeviceId, Error> cannot_shut{};            // why: the device was not read, or its OS has no port control
  std::map<DeviceId, std::string> jobs_seen{};        // jobs found on the hosts, and not through the scheduler
  std::map<DeviceId, std::string> jobs_unknown{};     // why a host's jobs could not be determined
  std::optional<SchedulerKind> scheduler_kind{};
  Result<SchedulerState> scheduler = SchedulerState{};
};

// Builds the state of these cables from a reading of the fabric. The caller fills in the scheduler.
LiveState live_state_of(const Inventory& inventory, const ClusterFacts& facts, const FabricView& view,
                        const Occupancy& occupancy, const PoolOptions& options, const std::vector<CableId>& cables);

}  // namespace starctl
