#pragma once

#include "inventory/inventory.h"

namespace starctl::lab {

// Gives a host of the lab its BMC, on a loopback address of the management network's own namespace.
void assign_bmc(Device& host, DeviceId id);

// Serves every host that has one, from a process that ends with the lab. The password is the lab's.
Outcome start_bmcs(const Inventory& inventory);

}  // namespace starctl::lab
