#pragma once

#include "diagnose/cluster_verdict.h"
#include "playbooks/judge/plan.h"
#include "reports/model/run_result.h"

namespace starctl {

// Sets the verdict and the overall result of a diagnosis. If it has a job, the verdict is about that job.
void conclude_diagnosis(const RunPlan& plan, const ClusterFacts& facts, ClusterAssessment cluster, RunResult& result);

// Judges a diagnosis that contacted nothing: of logs, of recorded probes, or of both.
Result<RunResult> judge_offline(const RunPlan& plan, const ClusterFacts& facts);

}  // namespace starctl
