#pragma once

#include <string>
#include <vector>

#include "inventory/inventory.h"

namespace starctl {

// Describes a host or leaf that could reach the others before, but not after. `before` and `after` say by CableId which
// cables carry traffic. `leaving` is a switch that is meant to be cut off.
std::optional<std::string> cut_off_by(const Inventory& inventory, const std::vector<bool>& before,
                                      const std::vector<bool>& after, std::optional<DeviceId> leaving);

}  // namespace starctl
