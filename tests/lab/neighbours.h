#pragma once

#include "tests/lab/shell.h"

namespace starctl::lab {

// Ends when lldpd knows all of the node's raised ports. Run it once every node has raised its own.
Script lldpd_script(const Inventory& inventory, DeviceId node);

// Waits until every switch has heard a neighbour on each port. A node's first frame may leave before they listen.
Outcome await_neighbours(const Inventory& inventory);

}  // namespace starctl::lab
