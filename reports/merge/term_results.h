#pragma once

#include "reports/merge/coverage.h"
#include "reports/merge/rack_traffic.h"

namespace starctl {

// Compares the merged runs with the report's terms. Fills in its term results, gaps and omissions.
void assess_terms(const StageCoverage& coverage, const RackTraffic& racks, const Exchanges& exchanges,
                  RunReport& report);

}  // namespace starctl
