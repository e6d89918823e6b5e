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
    return std::any_of(fits.begin(), fits.end(), [&](const Fit& fit) { return fit.harms(touch, seen); });
  }
};

struct Location {
  std::vector<Located> faults{};  // most certain first
  Ratio background{};             // on each cable
  std::size_t freaks = 0;         // observations with heavy loss that nothing explains
};

// The fewest cables, switches, routes and hosts that explain the loss beyond the noise.
Location locate_loss(const Inventory& inventory, const std::vector<Observation>& observations);

// The probability that a path crosses the part.
double share_through(const Inventory& inventory, const Path& path, const Part& part);

}  // namespace starctl
