#pragma once

#include "diagnose/assessment.h"
#include "diagnose/loss_model.h"

namespace starctl {

// Reports the hosts and switches that lack routes, and removes the flows that this killed from `observations`.
void set_aside_missing_routes(const SweepScope& sweep_scope, const SweepEvidence& sweep, const Routes& routes,
                              std::vector<Observation>& observations, FabricFacts& fabric);

// A missing route looks like a cable that is dead one way, so a sender whose table was not read is an alternative.
void weigh_missing_route(const Inventory& inventory, const FabricFacts& fabric, LocatedFault& fault);

}  // namespace starctl
