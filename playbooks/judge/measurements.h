#pragma once

#include <vector>

#include "evidence/cluster_facts.h"
#include "reports/model/measurements.h"

namespace starctl {

// The figures of the stages that load the cluster.
Measurements measurements_of(const Inventory& inventory, const LoadEvidence& load);
std::vector<FlowRow> flow_rows(const Inventory& inventory, const ClusterFacts& facts);

// For each pair, those of its flows that answered and take disjoint paths.
std::vector<FlowRow> path_table(const std::vector<FlowRow>& flows);

}  // namespace starctl
