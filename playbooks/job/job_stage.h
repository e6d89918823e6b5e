#pragma once

#include "devices/fleet/fleet.h"
#include "playbooks/run_plan.h"

namespace starctl {

void record_job(const JobEvidence& evidence, const std::function<void(Record)>& record);

// Reads the job's hosts before anything else does: their kernels' logs and mounts, and all that cancelling a job that
// still runs would destroy. Dumps are kept whole under `folder`. Returns false if interrupted.
bool capture_job(Fleet& fleet, const RunPlan& plan, const ClusterFacts& facts, const std::string& folder);

}  // namespace starctl
