#pragma once

#include <vector>

#include "checks/load/transfer_grades.h"

namespace starctl {

// A transfer that is yet to be made: its ports, trunks and spec.
Transfer plan_transfer(const Inventory& inventory, PortId from, PortId to, TransferSpec spec);

// What would best tell which part holds each bad transfer back, and a partner for each port whose own had trouble.
// `traced` are transfers of known path to choose from. Empty once nothing is open.
std::vector<Transfer> plan_retries(const Cluster& cluster, const std::vector<std::vector<PortId>>& rails,
                                   const std::vector<Transfer>& traced);

}  // namespace starctl
