#pragma once

#include <string>
#include <vector>

#include "inventory/scope.h"
#include "reports/model/run_result.h"

namespace starctl {

// Compares the plan with files that describe the real cabling, without contacting any device. Each file is
// an inventory, anything that `import` reads, or DEVICE=FILE for one device's neighbours.
Result<RunResult> diff_against_files(const Inventory& plan, Selection selection,
                                     const std::vector<std::string>& observed, const NodeNames& node_names,
                                     const std::string& encoding = "");

}  // namespace starctl
