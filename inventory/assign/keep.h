#pragma once

#include "inventory/inventory.h"

namespace starctl {

// Gives `plan` what `earlier` has for the same cables and switches, wherever `plan` has nothing.
Outcome keep_assignments(const Inventory& earlier, Inventory& plan);

// A note for each key that people add to a plan by hand, which `earlier` has and `plan` lacks or has otherwise.
std::vector<std::string> settings_left_behind(const Inventory& earlier, const Inventory& plan);

}  // namespace starctl
