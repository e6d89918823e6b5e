#pragma once

#include "checks/finding.h"
#include "evidence/cluster_facts.h"
#include "inventory/cabling/cabling_diff.h"

namespace starctl {

// A link that starctl itself has shut is not a fault of the cluster. These functions correct the results for such
// links.

// Turns the failures that the interference explains into errors that say so.
void excuse_down_links(const Interference& interference, std::vector<Finding>& findings);
// Reports the cables that it has shut as unverified, and not as missing.
void excuse_missing_cables(const Interference& interference, CablingDiff& diff);
// A diagnosis does not look for parts that were isolated on purpose, so their failures become warnings.
void excuse_isolated_ports(const Inventory& inventory, const ClusterFacts& facts, std::vector<Finding>& findings);

}  // namespace starctl
