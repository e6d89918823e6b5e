#pragma once

#include "diagnose/verdict.h"
#include "evidence/run_result.h"
#include "playbooks/run_plan.h"

namespace starctl {

// Gives a diagnosis its verdict, on the job where there is one, and its overall result.
void conclude_diagnosis(const RunPlan& plan, const ClusterFacts& facts, ClusterCase cluster, RunResult& result);

// A diagnosis that contacted nothing: of logs, of recorded probes, or of both.
Result<RunResult> judge_offline(const RunPlan& plan, const ClusterFacts& facts);

}  // namespace starctl
