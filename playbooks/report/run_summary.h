#pragma once

#include "playbooks/run_plan.h"
#include "reports/model/report.h"

namespace starctl {

// Without its hashes.
RunSummary summary_of(const RunPlan& plan, const RunResult& result);

}  // namespace starctl
