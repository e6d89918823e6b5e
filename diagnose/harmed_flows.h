#pragma once

#include "evidence/cluster_facts.h"
#include "evidence/fabric_facts.h"

namespace starctl {

// Flows that a part harms while it spares others. New flows may all miss such a fault, so only these can clear it.
struct HarmedFlows {
  std::string device;  // these two are those of its `fabric.loss` finding
  std::string component;
  std::vector<FlowName> flows;
};

// A few of the failed flows of each fault that spares others, and of each cable whose loss fits no part.
std::vector<HarmedFlows> harmed_flows_in(const Inventory& inventory, const SweepEvidence& sweep,
                                         const FabricFacts& fabric);

}  // namespace starctl
