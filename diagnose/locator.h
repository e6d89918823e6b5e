#pragma once

#include <algorithm>
#include <vector>

#include "diagnose/fault_fit.h"

namespace starctl {

// A fault that the locator found, with the model's fits and the observations that cross it.
struct Located {
  LocatedFault fault;  // with its suspect, alternatives, direction and size
  std::vector<Fit> fits;
  std::vector<Touch> touches;

  bool affects(const Touch& touch, const Observation& seen) const {
    return std::ranges::any_of(fits, [&](const Fit& fit) { return fit.affects(touch, seen); });
  }
  // A fault that drops only some flows drops much of each. So loss below a third of its rate is not attributed to it.
  bool shows_in(const Observation& seen) const {
    return seen.packets.lost > 0 && (!fault.is_selective || seen.packets.loss().value > fits.front().rate / 3);
  }
};

struct Location {
  std::vector<Located> faults{};  // most certain first
  Ratio background{};             // the loss rate that every cable has without any fault
  std::size_t outliers = 0;       // observations with heavy loss that nothing explains
};

// Finds the smallest set of cables, switches, routes and hosts that explains the loss above the background.
Location locate_loss(const Inventory& inventory, const std::vector<Observation>& observations);

}  // namespace starctl
