#pragma once

#include <optional>
#include <string>

#include "inventory/inventory.h"

namespace starctl {

// What the loss of one switch or one cable costs.
struct FailureCost {
  std::string part;
  std::size_t host_ports = 0;  // ports cut off from most others; a bond with a working member is not counted
  std::size_t hosts = 0;       // hosts that have such a port
  Ratio uplinks{};             // the largest share of its uplinks that a switch loses
};

// The figures that `inventory show` prints for a plane.
struct PlaneShape {
  std::optional<double> oversubscription{};  // of the worst switch: capacity down over capacity up
  int diameter = 0;                          // cables on the longest shortest path between two hosts' ports
  double fewest_paths = 0;                   // of equal cost, between the leaves that are farthest apart
  double most_paths = 0;
  std::size_t parts = 0;  // connected components
  std::optional<FailureCost> worst_switch{};
  std::optional<FailureCost> worst_cable{};
  std::optional<FailureCost>
      worst_for_uplinks{};  // the switch whose loss removes the largest share of another's uplinks
};

// Devices that are only planned count too.
PlaneShape shape_of(const Inventory& inventory, PlaneId plane);

}  // namespace starctl
