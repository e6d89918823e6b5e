#pragma once

#include "evidence/cluster_facts.h"

namespace starctl {

// Adds what one record says to the facts. It fails only for a record that names something the inventory lacks.
Outcome digest(const Inventory& inventory, Record record, ClusterFacts& facts);

}  // namespace starctl
