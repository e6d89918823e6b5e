#pragma once

#include "evidence/report.h"
#include "playbooks/run_plan.h"

namespace starctl {

// The parts that the run's devices told of.
std::vector<Asset> assets_in(const RunPlan& plan, const ClusterFacts& facts);

}  // namespace starctl
