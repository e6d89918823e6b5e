#pragma once

#include "devices/fleet/fleet.h"
#include "playbooks/run_plan.h"

namespace starctl {

void record_job(const JobEvidence& evidence, const std::function<void(Record)>& record);

// Reads the job's hosts first: kernel logs, mounts, and any state that would be lost if the running job were cancelled.
// Complete flight-recorder dumps are saved under `dir`. Returns false if interrupted.
bool capture_job(Fleet& fleet, const RunPlan& plan, const ClusterFacts& facts, const std::string& dir);

}  // namespace starctl
