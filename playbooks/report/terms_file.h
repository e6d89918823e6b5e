#pragma once

#include <string>
#include <string_view>

#include "inventory/inventory.h"
#include "reports/model/terms.h"

namespace starctl {

// The terms that apply without a file. A file that says only this has the same effect.
constexpr std::string_view kBuiltInTerms = "version: 1\n";

// `inventory` is the plan that they apply to.
Result<Terms> parse_terms(const std::string& file, std::string_view text, const Inventory& inventory);
Terms built_in_terms(const Inventory& inventory);

}  // namespace starctl
