#pragma once

#include "reports/model/inspection.h"

namespace starctl {

InspectedFile inspected(std::string_view text);

// The values at a path such as "gpus/*/model", in order. A step is a key, a place in a list, or a pattern for keys.
std::vector<std::string> values_at(const FactTree& facts, std::string_view path);

// "fail gpu.xid x1, warn gpu.xid x2": all that is not a pass, sorted.
std::string objections_in(const std::vector<Finding>& findings);

}  // namespace starctl
