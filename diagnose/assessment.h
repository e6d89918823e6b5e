#pragma once

#include <map>

#include "diagnose/flow_screening.h"
#include "diagnose/path.h"
#include "diagnose/sweep_scope.h"

namespace starctl {

// The result of fitting the traces to the planned cabling.
struct Routes {
  Screening screening;
  std::map<FlowId, Path> paths;  // only of the flows that are evidence about cables
  std::map<CableId, Miswiring> miswirings;
  std::map<PortId, std::string> strays;  // by source: the hops of a flow that neither the plan nor a miswiring explains
  std::set<PlaneId> planes_that_hide_hops;
};

Routes read_routes(const SweepScope& sweep_scope, const ClusterFacts& facts);

// Assesses the evidence collected so far. A live sweep calls this after each round, and a replay calls it once.
FabricFacts assess_fabric(const SweepScope& sweep_scope, const ClusterFacts& facts, const SweepSettings& settings);

bool crosses_fault(const Inventory& inventory, const Path& path, const std::vector<LocatedFault>& faults);

// If each of several parallel links gets this many flows on average, a given one gets none only once in 3,000 times.
constexpr double kFlowsThatReachAMember = 8;

}  // namespace starctl
