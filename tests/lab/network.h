#pragma once

#include "tests/lab/shell.h"

namespace starctl::lab {

// Makes a veth pair for every cable, and the management bridge.
Script cabling_script(const Inventory& inventory);

// Addresses and routes; on a switch, BGP with ECMP.
Script node_network_script(const Inventory& inventory, DeviceId node);

// A port that has carrier may read as down for another second, until the kernel announces it.
Outcome await_ports(const Inventory& inventory);

// A host's routes go with a port that is set down. This command, on the node, brings back its ports and routes.
constexpr const char* kRaisePorts = "ip -force -batch /etc/starlab-ports";

// A command that holds what leaves the interface to that speed.
std::string limit_command(const std::string& interface, Speed speed);
Outcome limit_cables(const Inventory& inventory, Speed speed);

}  // namespace starctl::lab
