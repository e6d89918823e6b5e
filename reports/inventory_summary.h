#pragma once

#include <map>
#include <string>
#include <vector>

#include "inventory/inventory.h"

namespace starctl {

struct PlaneSummary {
  const Plane* plane = nullptr;
  std::size_t hosts = 0;
  std::size_t switches = 0;
  std::size_t cables = 0;
};

struct InventorySummary {
  std::map<Role, std::vector<std::string>> names;
  std::vector<std::string> planned;
  std::size_t hosts = 0;
  std::size_t switches = 0;
  std::vector<PlaneSummary> planes;
};

InventorySummary summarise(const Inventory& inventory);

}  // namespace starctl
