#include "devices/cumulus/nvue.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::size_t kMostInARange = 8192;

// Appends the names of a range such as swp1-4 or swp1-2s0-3, each after `done`.
void expand_nvue_range(const std::string& done, std::string_view range, std::vector<std::string>& names) {
  for (auto dash = range.find('-'); dash != std::string_view::npos; dash = range.find('-', dash + 1)) {
    const auto start = range.substr(0, dash).find_last_not_of(kDecimalDigits) + 1;
    const auto end = std::min(range.find_first_not_of(kDecimalDigits, dash + 1), range.size());
    const auto first = parse_number<std::uint16_t>(range.substr(start, dash - start));
    const auto last = parse_number<std::uint16_t>(range.substr(dash + 1, end - dash - 1));
    if (!first || !last || *first > *last) continue;
    for (unsigned number = *first; number <= *last && names.size() < kMostInARange; ++number)
      expand_nvue_range(fmt::format("{}{}{}", done, range.substr(0, start), number), range.substr(end), names);
    return;
  }
  names.push_back(fmt::format("{}{}", done, range));
}

}  // namespace

std::vector<std::string> nvue_interfaces_in(std::string_view key) {
  std::vector<std::string> names;
  std::string previous;
  for (const auto piece : split(key, ',')) {
    std::size_t inherited = 0;  // "5-6" after "swp1-2" takes the prefix "swp"; this is the prefix's length
    if (!piece.empty() && is_digit(piece.front()))
      inherited =
          contains(piece, "s") ? previous.find_first_of(kDecimalDigits) : previous.find_last_not_of("0123456789-") + 1;
    previous = fmt::format("{}{}", previous.substr(0, inherited), piece);
    expand_nvue_range("", previous, names);
  }
  return names;
}

}  // namespace starctl
