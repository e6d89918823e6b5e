#pragma once

#include "inventory/inventory.h"

namespace starctl {

// Gives `plan` what `earlier` has for the same cables and switches, wherever `plan` has nothing.
Outcome keep_assignments(const Inventory& earlier, Inventory& plan);

}  // namespace starctl
