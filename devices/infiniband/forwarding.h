#pragma once

#include <vector>

#include "evidence/fabric_view.h"

namespace starctl {

// The port where a packet enters each switch, according to the InfiniBand forwarding tables. Empty if a table is
// missing, or if it leads off the planned cables, as it does inside a director switch.
std::vector<PortId> forwarded_path(const Inventory& inventory, const FabricView& view, PortId from, PortId to);

}  // namespace starctl
