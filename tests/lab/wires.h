#pragma once

#include <string>

#include "tests/lab/blueprint.h"
#include "tests/lab/shell.h"

namespace starctl::lab {

// What the stand-ins at the two ends of a cable share: test mode, and invented errors and loss. Every node sees it.
inline const std::string kWiresDir = kLabDir + "/wires";

Outcome prepare_wires();

// Installs the mlxlink stand-in, with the table of the node's own ports.
Script wires_script(const Inventory& inventory, DeviceId node);

// Of a switch's port, from 1: what mlxlink's -p takes, and the number in SONiC's alias.
int cage_of(const Inventory& inventory, PortId port);

}  // namespace starctl::lab
