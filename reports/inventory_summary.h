#pragma once

#include <map>
#include <string>
#include <vector>

#include "inventory/assign/assign.h"
#include "inventory/cabling/import_account.h"
#include "inventory/shape.h"

namespace starctl {

struct PlaneSummary {
  const Plane* plane = nullptr;
  PlaneShape shape{};
  std::size_t hosts = 0;
  std::size_t switches = 0;
  std::size_t cables = 0;
};

struct BillLine {  // one line of the parts list (bill of materials)
  std::string plane;
  std::string item;  // "switch" or "cable"
  std::string description;
  std::size_t count = 0;
};

struct InventorySummary {
  std::map<Role, std::vector<std::string>> names;
  std::vector<std::string> planned;
  std::size_t hosts = 0;
  std::size_t switches = 0;
  std::vector<PlaneSummary> planes;
  std::vector<BillLine> bill;
};

InventorySummary summarise(const Inventory& inventory);

// What `generate`, `import` or `discover` reports with a new inventory: the files written, and notes on the input.
struct Production {
  std::vector<std::string> files{};
  std::vector<std::string> notes{};
  bool is_partial = false;
  std::optional<AssignedCounts> assigned{};
  std::optional<ImportAccount> account{};
};

}  // namespace starctl
