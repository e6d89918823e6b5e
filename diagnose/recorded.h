#pragma once

#include <string_view>

#include "diagnose/cluster_verdict.h"
#include "inventory/scope.h"

namespace starctl {

// Locates faults in recorded probes with the same code as a live sweep, and appends to `findings`.
Result<ClusterAssessment> assess_recorded_probes(const Inventory& inventory, const Scope& scope, std::string_view file,
                                                 std::string_view bytes, std::vector<Finding>& findings);

}  // namespace starctl
