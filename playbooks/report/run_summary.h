#pragma once

#include "evidence/report.h"
#include "playbooks/run_plan.h"

namespace starctl {

// Without its hashes.
RunSummary summary_of(const RunPlan& plan, const RunResult& result);

}  // namespace starctl
