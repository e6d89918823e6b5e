#pragma once

#include "diagnose/loss_model.h"
#include "diagnose/sweep_scope.h"

namespace starctl {

// Under adaptive routing no flow has a known path, so an inter-switch link is covered, or blamed, by what its ports
// counted during the sweep. A link that counters name replaces its plane's suspected switches and links.
void add_port_counts(const SweepScope& sweep_scope, const ClusterFacts& facts,
                     const std::vector<Observation>& observations, FabricFacts& fabric);

// A bundle is a set of parallel links between two switches. While a job runs, counters cannot show which member a probe
// takes. A member is then covered if many flows crossed the bundle and its own counters show traffic. It is blamed if
// it is the only suspect that counted errors.
void add_bundle_counts(const SweepScope& sweep_scope, const SweepEvidence& sweep,
                       const std::vector<Observation>& observations, FabricFacts& fabric);

// If this many flows are expected to cross a member, it gets none in only one of 3,000 sweeps.
constexpr double kFlowsThatReachAMember = 8;

}  // namespace starctl
