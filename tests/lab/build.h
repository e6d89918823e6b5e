#pragma once

#include "inventory/inventory.h"
#include "tests/lab/blueprint.h"

namespace starctl::lab {

// Names the Debian packages of the programs that are missing.
Outcome check_programs(const Inventory& inventory, const LabOptions& options);

// Runs as the first process of a new sandbox.
Outcome build_lab(const Inventory& inventory, const LabOptions& options);

}  // namespace starctl::lab
