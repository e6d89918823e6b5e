#pragma once

#include "diagnose/loss_model.h"
#include "diagnose/sweep_scope.h"

namespace starctl {

// Under adaptive routing no flow has a known path, so inter-switch links are judged by their port counters during the
// sweep. If the counters blame a link, that replaces every other suspected switch and inter-switch link of its plane.
void add_port_counts(const SweepScope& sweep_scope, const ClusterFacts& facts,
                     const std::vector<Observation>& observations, FabricFacts& fabric);

// A bundle is a set of parallel links between two switches. While a job runs, counters cannot show which member a probe
// takes. A member is then covered if many flows crossed the bundle and its own counters show traffic. It is blamed if
// it is the only suspect that counted errors.
void add_bundle_counts(const SweepScope& sweep_scope, const SweepEvidence& sweep,
                       const std::vector<Observation>& observations, FabricFacts& fabric);

// If a bundle member should get this many flows on average, the chance that it gets none is only 1 in 3,000.
constexpr double kFlowsThatReachAMember = 8;

}  // namespace starctl
