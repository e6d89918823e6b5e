#pragma once

#include "evidence/fabric_view.h"
#include "playbooks/judge/plan.h"

namespace starctl {

// An error counter at zero proves nothing until the port's counters have been seen to move. Hosts and InfiniBand are
// read from the hardware, but an Ethernet switch answers from a copy, which can stop being refreshed. A sweep sends
// packets through known ports, so it tests the counters that the link checks of the same run rely on.

// Whether the port's count of sent bytes is known from before the sweep, and has been the same in every reading.
bool has_not_moved(const Inventory& inventory, const ClusterFacts& facts, PortId port);
// The switch ports that sent probes which arrived, and have counted nothing so far.
std::vector<PortId> ports_owing_a_count(const RunPlan& plan, const ClusterFacts& facts);
// Marks the ports that still had not counted when the sweep read them again.
void mark_still_counters(const RunPlan& plan, const ClusterFacts& facts, FabricView& view);

}  // namespace starctl
