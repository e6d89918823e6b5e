#pragma once

#include "evidence/cluster_facts.h"
#include "evidence/fabric_view.h"

namespace starctl {

// Adds the Ethernet ports of every device that was read, and links them according to their LLDP neighbours.
void add_ethernet(const Inventory& inventory, const ClusterFacts& facts, ReadKind read_kind, FabricView& view);

}  // namespace starctl
