#pragma once

#include <string>

#include "tests/lab/blueprint.h"

namespace starctl::lab {

// For a switch with `os: sonic`: a real Redis with SONiC's tables, and a stand-in for the command that dumps them.
std::string sonic_script(const Inventory& inventory, DeviceId node);

// lldpd's settings: SONiC advertises a port's alias, and not its name.
std::string sonic_lldp_config(const Inventory& inventory, DeviceId node);

}  // namespace starctl::lab
