#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/style.h"

namespace starctl {

constexpr const char* kStatusHeading = "Status";  // the HTML report shows this column as badges
using TextRows = std::vector<std::vector<std::string>>;

// Indented, with each column as wide as its widest cell.
std::string aligned(const TextRows& rows);

// Returns "" if there are no lines. Lines after the first `most` are left out, unless the style is verbose.
std::string titled_lines(std::string_view title, const std::vector<std::string>& lines, const TextStyle& style,
                         std::size_t most = SIZE_MAX);

// Maps a text to the devices that it is about. folded_lines turns each entry into a line such as "gpu[01-04]: text".
using NamesBy = std::map<std::string, std::vector<std::string>>;
std::vector<std::string> folded_lines(const NamesBy& devices);

}  // namespace starctl
