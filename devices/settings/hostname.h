#pragma once

#include "inventory/inventory.h"

namespace starctl::configure {

// The name for a switch that still has its factory hostname, by which LLDP cannot tell it from the others. It is empty
// if the plan does not route on the switch, or if the switch would refuse the name.
std::optional<std::string> planned_hostname(const Device& device);

}  // namespace starctl::configure
