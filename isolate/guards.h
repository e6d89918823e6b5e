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

// What must be known of the devices before a link is taken down.
struct Occupancy {
  std::map<DeviceId, Error> busy{};                    // hosts that run a job, or cannot show that they run none
  std::map<DeviceId, std::set<std::string>> access{};  // the interfaces that carry starctl's own login
  std::map<DeviceId, std::set<std::string>> login_interfaces{};  // of those, the ones with its address
  std::set<Ipv4> controller{};                                   // its addresses, as the devices see them
};

// Empty if interrupted.
std::optional<Occupancy> read_occupancy(Fleet& fleet, const Inventory& inventory, const std::vector<DeviceId>& devices);

// The hosts that run a job, or cannot show that they run none, asked through their agents. Empty if interrupted.
std::optional<std::map<DeviceId, Error>> find_jobs(Fleet& fleet, const std::vector<DeviceId>& hosts);

// Why the cable must stay up for starctl or the subnet's manager to keep their reach; blank where it need not.
std::string own_path_through(const Inventory& inventory, const ClusterFacts& facts, const FabricView& view,
                             const Occupancy& occupancy, CableId cable);

// The same, or that the trunks beside it may not be routed.
std::string reason_to_keep_up(const Inventory& inventory, const ClusterFacts& facts, const FabricView& view,
                              const Occupancy& occupancy, CableId cable);

}  // namespace starctl
