#pragma once

#include "devices/fleet/fleet.h"
#include "evidence/fabric_view.h"
#include "playbooks/run_plan.h"

// A counter must be seen to move before its zero counts. A sweep sends packets through known ports, so it tests the
// counters that the link checks of the same run rely on. Hosts and InfiniBand are read from the hardware itself; an
// Ethernet switch answers from a copy, which can stop being refreshed.
namespace starctl {

// After a sweep: reads the switches again, until each port that sent probes has counted something or a refresh is
// overdue. Returns false if interrupted.
bool await_counted_probes(Fleet& fleet, const RunPlan& plan, const ClusterFacts& facts);

// Marks the ports that never did.
void mark_still_counters(const RunPlan& plan, const ClusterFacts& facts, FabricView& view);

}  // namespace starctl
