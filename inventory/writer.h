#pragma once

#include <string>

#include "inventory/inventory.h"

namespace starctl {

constexpr const char* kClusterFile = "cluster.yaml";
constexpr const char* kCablesFile = "cables.csv";

// The text of kClusterFile, which names kCablesFile as every plane's sheet. Devices keep their order.
std::string write_cluster_file(const Inventory& inventory);

}  // namespace starctl
