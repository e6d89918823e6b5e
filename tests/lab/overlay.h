#pragma once

#include "tests/lab/shell.h"

namespace starctl::lab {

// Under EVPN, each switch that has hosts.
bool is_tunnel_end(const Inventory& inventory, DeviceId node);

// The leaves route to each other's hosts across one VXLAN segment, as symmetric IRB does. EVPN finds the tunnels' ends.
std::string overlay_script(const Inventory& inventory, DeviceId node);

}  // namespace starctl::lab
