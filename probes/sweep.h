#pragma once

#include "diagnose/sweep_ground.h"
#include "evidence/fabric_facts.h"
#include "probes/prober.h"

namespace starctl {

// Probes until every cable is covered both ways and every suspect is settled, or no more can be learnt. `facts`
// must grow with what the prober records. Returns false if interrupted.
bool sweep(const SweepGround& ground, const ClusterFacts& facts, const SweepSettings& settings, Prober& prober,
           std::uint32_t seed);

// Only finds flows that cross every cable, so many each way if it can.
bool trace_cables(const SweepGround& ground, const ClusterFacts& facts, Prober& prober, std::uint32_t seed,
                  std::size_t flows = 2);

}  // namespace starctl
