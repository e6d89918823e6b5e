#pragma once

#include "playbooks/run_plan.h"
#include "reports/model/report.h"

namespace starctl {

// The parts that the run's devices told of.
std::vector<Asset> assets_in(const RunPlan& plan, const ClusterFacts& facts);

}  // namespace starctl
