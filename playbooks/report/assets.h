#pragma once

#include "playbooks/run_plan.h"
#include "reports/model/report.h"

namespace starctl {

// Lists the parts that the devices reported during the run.
std::vector<Asset> assets_in(const RunPlan& plan, const ClusterFacts& facts);

}  // namespace starctl
