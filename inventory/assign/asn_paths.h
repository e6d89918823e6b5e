#pragma once

#include "inventory/inventory.h"

namespace starctl {

// BGP rejects a route whose path has the switch's own ASN. Returns two switches with hosts that cables connect, but
// that would not learn each other's routes for that reason.
std::optional<std::pair<DeviceId, DeviceId>> find_pair_cut_by_asns(const Inventory& plan, PlaneId plane);

}  // namespace starctl
