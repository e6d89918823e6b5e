#pragma once

#include "lab/shell.h"

namespace starctl::lab {

// Run it once every node has raised its ports, so that no link changes while lldpd first reads them.
Script lldpd_script(const Inventory& inventory, DeviceId node);

// Waits until every switch has heard a neighbour on each port. A node's first frame may leave before they listen.
Outcome await_neighbours(const Inventory& inventory);

}  // namespace starctl::lab
