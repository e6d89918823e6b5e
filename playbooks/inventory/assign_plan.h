#pragma once

#include "inventory/assign/assign.h"
#include "reports/inventory_summary.h"

namespace starctl {

struct AssignedPlan {
  Inventory inventory;
  Production production{};
};

// Assigns what `plan`, which was loaded from `path`, lacks. `earlier` is an older version of the plan. The
// plan's own files are rewritten if `in_place` is set.
Result<AssignedPlan> assign_plan(const std::string& path, const Inventory& plan, const Inventory& earlier,
                                 const AssignChoices& choices, bool in_place);

}  // namespace starctl
