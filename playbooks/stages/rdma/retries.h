#pragma once

#include <vector>

#include "checks/load/transfer_grades.h"

namespace starctl {

// Returns a transfer that has not run yet, with its ports and flow label.
Transfer plan_transfer(const Inventory& inventory, PortId from, PortId to, TransferSpec spec);

// Returns the transfers to run next, or none once every bad transfer is explained. `traced` are transfers with a known
// path to choose from.
std::vector<Transfer> plan_retries(const Cluster& cluster, const std::vector<std::vector<PortId>>& rails,
                                   const std::vector<Transfer>& traced);

}  // namespace starctl
