#pragma once

#include <vector>

#include "diagnose/culprits.h"
#include "evidence/fabric_view.h"

namespace starctl {

// Cables whose ports have changed state more often than most. The counters do not say when.
std::vector<SuspectedPart> flapped_cables(const Inventory& inventory, const FabricView& view);

}  // namespace starctl
