#pragma once

#include <algorithm>
#include <vector>

#include "diagnose/fault_fit.h"

namespace starctl {

struct Located {
  LocatedFault fault;  // with its suspect, alternatives, direction and size
  std::vector<Fit> fits;
  std::vector<Touch> touches;

  bool harms(const Touch& touch, const Observation& seen) const {
    return std::ranges::any_of(fits, [&](const Fit& fit) { return fit.harms(touch, seen); });
  }
  // A fault that hits only some flows hits them hard, so light loss is not attributed to it.
  bool shows_in(const Observation& seen) const {
    return seen.packets.lost > 0 && (!fault.is_selective || seen.packets.loss().value > fits.front().rate / 3);
  }
};

struct Location {
  std::vector<Located> faults{};  // most certain first
  Ratio background{};             // on each cable
  std::size_t freaks = 0;         // observations with heavy loss that nothing explains
};

// The fewest cables, switches, routes and hosts that explain the loss beyond the noise.
Location locate_loss(const Inventory& inventory, const std::vector<Observation>& observations);

}  // namespace starctl
