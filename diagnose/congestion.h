#pragma once

#include "diagnose/loss_model.h"
#include "diagnose/sweep_scope.h"

namespace starctl {

// Finds the congested queues, and takes out of `observations` the rounds across each whose loss it explains.
void set_aside_congestion(const SweepScope& sweep_scope, const ClusterFacts& facts,
                          std::vector<Observation>& observations, FabricFacts& fabric);

// Marks a located fault as unconfirmed if congestion explains its loss.
void weigh_congestion(const Inventory& inventory, const SweepEvidence& sweep,
                      const std::vector<Observation>& observations, LocatedFault& fault);

}  // namespace starctl
