#pragma once

#include "evidence/cluster_facts.h"
#include "inventory/scope.h"

namespace starctl {

// How much each planned port's counters rose between two readings. Empty unless both were taken.
PortRises port_rises(const Inventory& inventory, const Scope& scope, const ClusterFacts& facts, ReadKind before,
                     ReadKind after);

}  // namespace starctl
