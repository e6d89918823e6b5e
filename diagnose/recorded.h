#pragma once

#include <string_view>

#include "diagnose/cluster_verdict.h"
#include "inventory/scope.h"

namespace starctl {

// Locates faults in recorded probes by the same code as a live sweep's, and adds its findings.
Result<ClusterCase> assess_recorded_probes(const Inventory& inventory, const Scope& scope, std::string_view file,
                                           std::string_view bytes, std::vector<Finding>& findings);

}  // namespace starctl
