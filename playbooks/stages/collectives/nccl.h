#pragma once

#include "checks/load/load_views.h"
#include "devices/fleet/fleet.h"

namespace starctl {

// Runs NCCL on each host by itself, and then across hosts. Returns false if interrupted.
bool measure_nccl(Fleet& fleet, const CollectivesView& cluster);

}  // namespace starctl
