#pragma once

#include "devices/fleet/fleet.h"
#include "playbooks/playbook.h"
#include "playbooks/runner.h"

namespace starctl {

// Leaves out the hosts that run a job, and loads the others. Returns false if interrupted.
bool apply_load(Fleet& fleet, const Stage& stage, Cluster cluster, const RunOptions& options);

}  // namespace starctl
