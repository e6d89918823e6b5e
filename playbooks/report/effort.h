#pragma once

#include "playbooks/judge/plan.h"
#include "reports/merge/judged_run.h"

namespace starctl {

// Works out how hard a run tested, from its settings and its evidence.
Effort effort_of(const RunPlan& plan, const ClusterFacts& facts, const RunResult& result);

}  // namespace starctl
