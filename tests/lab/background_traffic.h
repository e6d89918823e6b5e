#pragma once

#include <sys/types.h>

#include "inventory/inventory.h"

namespace starctl::lab {

// Starts a process that sends UDP from one host to another at that rate, on a flow that leaves a switch by `egress`.
// With `in_bursts` it sends for 1.5 s of every 4. Returns its process id. It runs inside the lab.
Result<pid_t> start_background_traffic(const Inventory& inventory, PortId egress, Speed rate, bool in_bursts);

}  // namespace starctl::lab
