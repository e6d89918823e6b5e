#pragma once

#include <vector>

#include "evidence/fabric_view.h"

namespace starctl {

// By the InfiniBand switches' forwarding tables: the port where a packet enters each switch. Empty where a table is
// missing, or leads off the planned cables, as inside a director.
std::vector<PortId> forwarded_path(const Inventory& inventory, const FabricView& view, PortId from, PortId to);

}  // namespace starctl
