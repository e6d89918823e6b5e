#pragma once

#include <set>

#include "evidence/cluster_facts.h"
#include "inventory/inventory.h"

namespace starctl::configure {

// The hosts whose jobs could be broken by a change to these devices, according to the plan.
std::vector<DeviceId> affected_hosts(const Inventory& inventory, const std::vector<DeviceId>& devices);

// The devices whose traffic may cross one of these. A cable counts unless a switch at one end was read, and showed that
// it carries nothing. The hosts of a rack that is not up yet are therefore left out.
std::set<DeviceId> devices_connected_to(const Inventory& inventory, const ClusterFacts& facts,
                                        const std::vector<DeviceId>& devices);

}  // namespace starctl::configure
