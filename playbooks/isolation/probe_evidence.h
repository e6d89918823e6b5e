#pragma once

#include "diagnose/assessment.h"
#include "isolate/isolation_tester.h"

// Turns probe results into evidence for the guards of an isolation. It does no I/O.
namespace starctl {

// Fills in which cables forward, which parts were shown to drop packets, and where loss is unexplained.
void add_probe_evidence(const SweepScope& sweep_scope, const ClusterFacts& facts, const Routes& routes,
                        Symptoms& symptoms);

// For each other uplink of the cable's lower switch, returns one flow that crossed it in each direction.
std::vector<FlowId> flows_over_other_uplinks(const Inventory& inventory, const ClusterFacts& facts,
                                             const Routes& routes, CableId uplink);

}  // namespace starctl
