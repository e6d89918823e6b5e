#pragma once

#include <vector>

#include "diagnose/loss_model.h"

namespace starctl {

// The fewest cables and switches that explain the loss beyond the background, most certain first. It fills in each
// fault's suspect, alternatives, direction and size.
std::vector<LocatedFault> locate_loss(const Inventory& inventory, const std::vector<Observation>& observations);

// The probability that a path crosses the part; for a cable, only in the given direction where there is one.
double share_through(const Inventory& inventory, const Path& path, const Part& part,
                     std::optional<PortId> towards = {});

}  // namespace starctl
