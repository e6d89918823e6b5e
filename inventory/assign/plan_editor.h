#pragma once

#include "inventory/loader.h"

namespace starctl {

// Returns the new content of each of the plan's files that must change for `before`, which was loaded from `path`, to
// become `after`. The two differ only in what `assign_missing` adds. The files keep their comments and other columns.
Result<std::map<std::string, std::string>> edit_plan_files(const std::string& path, const FileReader& read,
                                                           const Inventory& before, const Inventory& after);

}  // namespace starctl
