#pragma once

#include <string>

#include "inventory/cabling/import_account.h"
#include "reports/style.h"

namespace starctl {

// How each column was read, and the rows that were set apart. Only the first few of those are listed, unless verbose.
std::string import_account_as_text(const ImportAccount& account, const TextStyle& style);

}  // namespace starctl
