#pragma once

#include <map>

#include "devices/infiniband/subnet_survey.h"
#include "evidence/cluster_facts.h"
#include "evidence/fabric_view.h"
#include "inventory/scope.h"

namespace starctl {

// The InfiniBand adapters of the hosts that were read, by GUID.
std::map<Guid, KnownAdapter> known_adapters(const Inventory& inventory, const ClusterFacts& facts, ReadKind read_kind);

// Everything that one reading saw on Ethernet and InfiniBand, checked against the plan.
FabricView view_fabric(const Inventory& inventory, const Scope& scope, const ClusterFacts& facts, ReadKind read_kind);

void check_against_plan(const Inventory& inventory, const Scope& scope, FabricView& view);

// Adds the Ethernet ports of every device that was read, and links them according to their LLDP neighbours.
void add_ethernet(const Inventory& inventory, const ClusterFacts& facts, ReadKind read_kind, FabricView& view);

// How much each planned port's counters rose between two readings. Empty unless both were taken.
PortRises port_rises(const Inventory& inventory, const Scope& scope, const ClusterFacts& facts, ReadKind before,
                     ReadKind after);

}  // namespace starctl
