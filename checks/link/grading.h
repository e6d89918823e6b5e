#pragma once

#include <vector>

#include "checks/link/link_report.h"
#include "evidence/cluster_facts.h"
#include "evidence/fabric_view.h"

namespace starctl {

// A bit error rate up to 10 times the limit is marginal. A rate of at most a thousandth of the limit is excellent.
constexpr double kMarginalFactor = 10;
constexpr double kExcellentFactor = 1e-3;

// `limit` is the worst rate that is still good.
GradedLane grade_lane(GradedLane counted, Ber limit, Ratio confidence);

// `counters` has the readings over the time of the test, for cables that were not put into test mode.
std::vector<GradedCable> grade_cables(const Inventory& inventory, const PrbsEvidence& evidence,
                                      const FabricView& counters, const LinkLimits& limits);

}  // namespace starctl
