#include "core/formats/numbers.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/text.h"

namespace starctl {
namespace {

// Returns "1234567" for "1,234,567", and nothing unless the text is digits in groups of three.
std::optional<std::string> without_grouping(std::string_view text) {
  for (const std::string_view separator : {",", ".", " ", "'", "\u2019", "\u202F"}) {
    const std::string marked = replace_all(text, separator, "_");
    const auto groups = split(marked, '_');
    const auto has_three = [](std::string_view group) { return group.size() == 3; };
    const std::string digits = replace_all(text, separator, "");
    if (groups.size() > 1 && !groups.front().empty() && groups.front().size() <= 3 && !text.starts_with('0') &&
        std::all_of(groups.begin() + 1, groups.end(), has_three) && std::ranges::all_of(digits, is_digit))
      return digits;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> parse_whole_number(std::string_view text) {
  if (const auto plain = parse_number<std::uint64_t>(text)) return plain;
  constexpr double kLargestExact = 0x1p53;
  const double value = parse_number<double>(text).value_or(-1);
  if (value >= 0 && value <= kLargestExact && value == std::floor(value)) return static_cast<std::uint64_t>(value);
  return std::nullopt;
}

std::optional<std::uint64_t> parse_whole_cell(std::string_view cell) {
  if (const auto plain = parse_number<std::uint64_t>(cell)) return plain;
  const auto as_decimal = parse_whole_number(replace_all(cell, ",", "."));
  const auto digits = without_grouping(cell);
  if (!digits) return as_decimal;
  return as_decimal ? std::nullopt : parse_number<std::uint64_t>(*digits);
}

std::optional<double> parse_decimal_cell(std::string_view cell) {
  if (const auto plain = parse_number<double>(cell)) return plain;
  if (const auto with_comma = parse_number<double>(replace_all(cell, ",", "."))) return with_comma;
  if (const auto digits = without_grouping(cell)) return parse_number<double>(*digits);
  const auto point = cell.find_last_of(".,");
  const auto whole = point == std::string_view::npos ? std::nullopt : without_grouping(cell.substr(0, point));
  if (!whole || cell.find(cell[point]) != point) return std::nullopt;
  return parse_number<double>(fmt::format("{}.{}", *whole, cell.substr(point + 1)));
}

}  // namespace starctl
