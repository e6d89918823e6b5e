#pragma once

#include <vector>

#include "diagnose/locator.h"
#include "diagnose/sweep_ground.h"

namespace starctl {

// Under adaptive routing no flow has a known path, so a trunk is covered, and blamed, by what its ports counted during
// the sweep. Where counters name a trunk, they replace what the flows alone suggested of that plane's trunks.
void add_port_counts(const SweepGround& ground, const ClusterFacts& facts, const std::vector<Observation>& observations,
                     FabricFacts& fabric);

}  // namespace starctl
