#pragma once

#include "diagnose/cluster_verdict.h"
#include "playbooks/judge/plan.h"
#include "reports/model/run_result.h"

namespace starctl {

// Gives a diagnosis its verdict, on the job where there is one, and its overall result.
void conclude_diagnosis(const RunPlan& plan, const ClusterFacts& facts, ClusterCase cluster, RunResult& result);

// A diagnosis that contacted nothing: of logs, of recorded probes, or of both.
Result<RunResult> judge_offline(const RunPlan& plan, const ClusterFacts& facts);

}  // namespace starctl
