#pragma once

#include <vector>

#include "devices/fleet/fleet.h"
#include "evidence/load_records.h"

namespace starctl {

// Records the hosts' counters. Returns false if interrupted.
bool sample_hosts(Fleet& fleet, const std::vector<DeviceId>& hosts, Occasion occasion);

}  // namespace starctl
