#pragma once

#include <string>

#include "inventory/inventory.h"

namespace starctl {

constexpr const char* kClusterFile = "cluster.yaml";
constexpr const char* kCablesFile = "cables.csv";

// Returns cluster.yaml, in which every plane names cables.csv as its sheet. Devices keep their order.
std::string write_cluster_file(const Inventory& inventory);

}  // namespace starctl
