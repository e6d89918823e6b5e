#pragma once

#include "diagnose/loss_model.h"

namespace starctl {

// Locates reordered, duplicated and late packets, by treating them as if they were lost.
std::vector<LocatedDisorder> find_disorders(const Inventory& inventory, const std::vector<Observation>& observations);

}  // namespace starctl
