#pragma once

#include "tests/lab/shell.h"

namespace starctl::lab {

// The kernel cannot hash the destination queue pair. So a rule hashes it and marks the packet with one of the ports
// that lead nearer, and each mark has a routing table that leaves by that port.
std::string queue_pair_rules(const Inventory& inventory, DeviceId node);
std::string tables_of_marks(const Inventory& inventory, DeviceId node);

// Each switch has its own, or all would choose alike.
inline std::size_t hash_seed_of(DeviceId node) { return 7919 * (index_of(node) + 1); }

}  // namespace starctl::lab
