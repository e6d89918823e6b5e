#pragma once

#include <string>

#include "inventory/inventory.h"

namespace starctl {

// Hosts h1.., leaves leaf1.., spines spine1.., cores core1..; every port has a /31 address.
struct ClosShape {
  int pods = 1;
  int units = 2;  // in a pod; each has a leaf for each rail
  int hosts = 4;  // in a unit
  int rails = 2;
  int spines = 4;    // in a pod
  int parallel = 1;  // cables between a leaf and a spine
  int cores = 0;     // above each spine's place in its pod
  std::optional<Routing> routing{};
  Transport transport = Transport::ethernet;
};

Inventory clos(const ClosShape& shape = {});

// cluster.yaml and cables.csv, from memory.
Result<Inventory> load_text(const std::string& cluster, const std::string& cables = "");

}  // namespace starctl
