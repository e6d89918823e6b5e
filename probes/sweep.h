#pragma once

#include "diagnose/sweep_scope.h"
#include "evidence/fabric_facts.h"
#include "probes/path_finder.h"

namespace starctl {

// The hosts' ports that can send and receive probes, in order.
std::vector<PortId> listening_ports(const SweepScope& sweep_scope, const ClusterFacts& facts);

// Probes until every cable is covered both ways and every suspect is confirmed or cleared, or no more can be learnt.
// The caller must add each of the prober's records to `facts`. Returns false if interrupted.
bool sweep(const SweepScope& sweep_scope, const ClusterFacts& facts, const SweepSettings& settings, Prober& prober,
           std::uint32_t seed);

// Traces without counting packets, until `flows` flows cross each cable in each direction, if that is possible.
bool trace_cables(const SweepScope& sweep_scope, const ClusterFacts& facts, Prober& prober, std::uint32_t seed,
                  std::size_t flows = 2);
bool trace_cables(const SweepScope& sweep_scope, const ClusterFacts& facts, Prober& prober, PathFinder& paths,
                  std::uint32_t seed, std::size_t flows);

// Reads the counters of the switches that the round's flows crossed, so that a full queue is not taken for a bad cable.
bool read_queues_after(std::uint32_t round, const Routes& routes, const Inventory& inventory, const ClusterFacts& facts,
                       Prober& prober);

}  // namespace starctl
