#pragma once

#include <string_view>

#include "core/formats/fact_tree.h"
#include "core/result.h"

namespace starctl {

// The first JSON value in the text; what surrounds it, such as a tool's warnings, is ignored.
Result<FactTree> parse_json_tree(std::string_view text);

}  // namespace starctl
