#pragma once

#include <string>
#include <vector>

namespace starctl {

using TextRows = std::vector<std::vector<std::string>>;

// Indented, with each column as wide as its widest cell.
std::string aligned(const TextRows& rows);

}  // namespace starctl
