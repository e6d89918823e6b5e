#pragma once

#include "evidence/cluster_facts.h"
#include "evidence/fabric_facts.h"

namespace starctl {

// Flows that a faulty part drops while it forwards others. New flows may all miss such a fault, so only these same
// flows can show that it is fixed.
struct AffectedFlows {
  std::string device;  // `device` and `component` are those of its `fabric.loss` finding
  std::string component;
  std::vector<FlowName> flows;
};

// Returns a few failed flows of each such fault, and of each cable whose loss no located fault explains.
std::vector<AffectedFlows> affected_flows_in(const Inventory& inventory, const SweepEvidence& sweep,
                                             const FabricFacts& fabric);

}  // namespace starctl
