#pragma once

#include <vector>

#include "inventory/inventory.h"

namespace starctl {

// Cables that may be down together.
struct Waves {
  std::vector<std::vector<CableId>> waves{};
  std::vector<CableId> never{};  // without each of these, a switch would be cut off
};

// `up` says by CableId which cables have a link. A wave holds one plane's host cables, or trunks of one tier. Of those
// it takes at most half of a switch's uplinks and of its downlinks, and none to every other switch above, so that a way
// up and down again stays between any two leaves. Planning stops after `most_waves`.
Waves plan_waves(const Inventory& inventory, std::vector<CableId> wanted, const std::vector<bool>& up,
                 std::size_t most_cables, std::size_t most_waves = SIZE_MAX);

}  // namespace starctl
