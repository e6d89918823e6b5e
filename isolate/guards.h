#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "devices/fleet/fleet.h"
#include "evidence/cluster_facts.h"
#include "evidence/fabric_view.h"

namespace starctl {

// What the guards must know about the devices before a link is taken down.
struct Occupancy {
  std::map<DeviceId, Error> busy{};                              // hosts that run a job (job_running), or may run one
  std::map<DeviceId, std::set<std::string>> access{};            // the interfaces that carry starctl's own login
  std::map<DeviceId, std::set<std::string>> login_interfaces{};  // those that have the address logged in to
  std::set<Ipv4> controller{};                                   // the controller's addresses, as devices see them
};

// Returns nothing if interrupted.
std::optional<Occupancy> read_occupancy(Fleet& fleet, const Inventory& inventory, const std::vector<DeviceId>& devices);

// Asks the hosts' agents, and returns the hosts that run a job or may run one. Returns nothing if interrupted.
std::optional<std::map<DeviceId, Error>> find_jobs(Fleet& fleet, const std::vector<DeviceId>& hosts);

// Returns why starctl or the subnet manager needs this cable to reach the devices, or nothing if neither needs it.
std::optional<std::string> why_needed_for_access(const Inventory& inventory, const ClusterFacts& facts,
                                                 const FabricView& view, const Occupancy& occupancy, CableId cable);

// Like why_needed_for_access, but also objects if the switch's other inter-switch links may have no BGP session.
std::optional<std::string> reason_to_keep_up(const Inventory& inventory, const ClusterFacts& facts,
                                             const FabricView& view, const Occupancy& occupancy, CableId cable);

}  // namespace starctl
