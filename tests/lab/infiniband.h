#pragma once

#include <string>

#include "tests/lab/blueprint.h"
#include "tests/lab/shell.h"

namespace starctl::lab {

// Planes whose switches have `os: infiniband` run on ibsim, under a real OpenSM. It carries management packets only.
// Every switch has the factory's name, and so has each adapter of a host that has a login.

// Of the switch, or of the one adapter at this port.
Guid guid_at(const Inventory& inventory, PortId port);

// As ibsim's console names it: "S-0002c90300000001"[17].
std::string simulated_port(const Inventory& inventory, PortId port);

// Starts both, and waits until every subnet is routed.
Outcome start_infiniband(const Inventory& inventory);

// Leads a host's management packets into the simulator.
Script adapters_script(const Inventory& inventory, DeviceId node);

}  // namespace starctl::lab
