#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace starctl {

// A whole number in any notation: 4096, 4096.0 or 4.096e3.
std::optional<std::uint64_t> parse_whole_number(std::string_view text);

// The same from a spreadsheet, which may also write 4,096 or 4 096 or 4096,0. "1,000" and "1.000" are refused, because
// each is one in some countries and a thousand in others.
std::optional<std::uint64_t> parse_whole_cell(std::string_view cell);

// A decimal number from a spreadsheet: 1234.5, 1234,5, 1,234.5, 1.234,5 or 1.2345E+03.
std::optional<double> parse_decimal_cell(std::string_view cell);

}  // namespace starctl
