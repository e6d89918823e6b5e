#pragma once

#include <string>
#include <vector>

#include "inventory/scope.h"
#include "reports/model/run_result.h"

namespace starctl {

// Compares the plan with files that say how the fabric is; contacts nothing. Each is ibnetdiscover's output, an
// inventory, anything that `import` reads, or DEVICE=FILE for one device's neighbours.
Result<RunResult> diff_against_files(const Inventory& plan, Selection selection,
                                     const std::vector<std::string>& observed, const NodeNames& node_names);

}  // namespace starctl
