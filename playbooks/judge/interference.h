#pragma once

#include <vector>

#include "evidence/cluster_facts.h"
#include "evidence/record.h"
#include "reports/model/run_result.h"

namespace starctl {

// A link that starctl itself holds down is no fault of the cabling. These turn what would accuse it into doubt.
void excuse_findings(const Interference& interference, std::vector<Finding>& findings);
void excuse_missing_cables(const Interference& interference, CablingDiff& diff);

// A diagnosis is not after what has been taken out of service on purpose, so there such failures become warnings.
void excuse_isolated_ports(const Inventory& inventory, const ClusterFacts& facts, std::vector<Finding>& findings);

}  // namespace starctl
