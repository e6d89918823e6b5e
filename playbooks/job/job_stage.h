#pragma once

#include "devices/fleet/fleet.h"
#include "playbooks/run_plan.h"

namespace starctl {

void record_job(const JobEvidence& evidence, const std::function<void(Record)>& record);

// Reads the job's hosts before the other stages: kernel logs, mounts, and state that cancelling the job would destroy.
// Complete PyTorch flight-recorder dumps are saved under `dir`. Returns false if interrupted.
bool capture_job(Fleet& fleet, const RunPlan& plan, const ClusterFacts& facts, const std::string& dir);

}  // namespace starctl
