#pragma once

#include "inventory/inventory.h"

namespace starctl::lab {

// Names the Debian packages of the programs that are missing.
Outcome check_programs(const Inventory& inventory);

// Runs as the first process of a new sandbox.
Outcome build_lab(const Inventory& inventory);

}  // namespace starctl::lab
