#pragma once

#include <vector>

#include "evidence/cluster_facts.h"
#include "evidence/record.h"
#include "reports/model/run_result.h"

namespace starctl {

// A link that starctl itself has shut is not a cabling fault. These turn its failures into errors that say so.
void excuse_findings(const Interference& interference, std::vector<Finding>& findings);
void excuse_missing_cables(const Interference& interference, CablingDiff& diff);

// A diagnosis does not look for parts that were isolated on purpose, so there such failures become warnings.
void excuse_isolated_ports(const Inventory& inventory, const ClusterFacts& facts, std::vector<Finding>& findings);

}  // namespace starctl
