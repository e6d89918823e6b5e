#pragma once

#include "inventory/inventory.h"
#include "tests/lab/server/server_faults.h"

// Puts the stand-in server of tests/lab/server into a host's view. These run inside the lab.
namespace starctl::lab {

// Where a host has the real sysfs of its network namespace.
constexpr const char* kRealSysfs = "/run/sysfs";

Outcome install_server(const Inventory& inventory, DeviceId host);
Outcome break_server(const Inventory& inventory, DeviceId host, const ServerFault& fault);
Outcome mend_servers(const Inventory& inventory);

}  // namespace starctl::lab
