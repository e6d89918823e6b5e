#pragma once

#include <vector>

#include "inventory/inventory.h"

namespace starctl {

// Groups of cables that may be down at the same time.
struct Waves {
  std::vector<std::vector<CableId>> waves{};
  std::vector<CableId> never{};  // taking down any one of these would cut off a switch
};

// `up` says by CableId which cables have a link. A wave contains either one plane's host cables, or inter-switch links
// of one tier. It takes at most half of a switch's uplinks and half of its downlinks. It also leaves half of the upper
// switches untouched, so that any two leaves keep an up-and-down path. Planning stops after `most_waves`.
Waves plan_waves(const Inventory& inventory, std::vector<CableId> wanted, const std::vector<bool>& up,
                 std::size_t most_cables, std::size_t most_waves = SIZE_MAX);

}  // namespace starctl
