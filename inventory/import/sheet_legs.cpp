#include "inventory/import/sheet_legs.h"

#include <re2/re2.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "core/formats/numbers.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/import/breakout.h"
#include "inventory/import/port_ranges.h"
#include "inventory/import/sheet_speed.h"

namespace starctl {
namespace {

// 2, "Leg 2", s2, "2 of 4" and B are all 2.
std::optional<std::size_t> leg_number(const std::string& cell) {
  static const RE2 numbered(R"re((?:(?:leg|lane|port|[slp#/]) ?)?([0-8])(?: ?(?:/|of|von) ?[248])?)re");
  const std::string text = lowercase(cell);
  if (text.size() == 1 && text[0] >= 'a' && text[0] <= 'h') return text[0] - 'a' + 1;
  if (const auto whole = parse_whole_cell(text); whole && *whole <= 8) return *whole;
  std::size_t number = 0;
  return RE2::FullMatch(text, numbered, &number) ? std::optional(number) : std::nullopt;
}

// Beside a cage, a port with a small number is the cage's leg. A column with any larger number counts the ports of the
// whole switch, and needs no cage.
void take_cages_for_ports(std::vector<CableRow>& rows, std::size_t end) {
  const SheetField cage = of_end(SheetField::a_cage, end);
  const auto has_own_number = [&](const CableRow& row) {
    return has_digit(row[cage]) && parse_number<int>(row.port(end)) > 8;
  };
  if (std::ranges::any_of(rows, has_own_number)) return;
  for (CableRow& row : rows) {
    if (!has_digit(row[cage]) || !leg_number(row.port(end))) continue;
    row[of_end(SheetField::a_leg, end)] = row.port(end);
    row[of_end(SheetField::a_port, end)] = row[cage];
  }
}

// A leg that names no end is of the port that several rows share, or else of the only switch.
void give_legs_an_end(std::vector<CableRow>& rows, Listing& listing) {
  std::map<std::string, std::set<std::string>> legs_at;
  for (const CableRow& row : rows) {
    for (const std::string& end : row.ends()) legs_at[end].insert(row[SheetField::leg]);
  }
  for (CableRow& row : rows) {
    if (row[SheetField::leg].empty()) continue;
    const auto evidence = [&](std::size_t end) {
      return std::pair(legs_at[row.ends().at(end)].size() > 1,
                       is_ethernet_switch_style(style_of(row.port(end))) || names_a_switch(row.device(end)));
    };
    if (evidence(0) == evidence(1) && !evidence(0).first)
      listing.refuse(row.line,
                     "it is unclear which end has the leg; say which with --map a_leg=HEADING or --map b_leg=HEADING");
    for (std::size_t end = 0; end < 2; ++end) {
      if (evidence(end) >= evidence(1 - end)) row[of_end(SheetField::a_leg, end)] = row[SheetField::leg];
    }
  }
}

struct SplitEnd {
  CableRow* row;
  std::size_t end;
  std::size_t number;
};

std::vector<SplitEnd> split_ends(std::vector<CableRow>& rows, std::size_t end, Listing& listing) {
  std::vector<SplitEnd> found;
  for (CableRow& row : rows) {
    const std::string& leg = row[of_end(SheetField::a_leg, end)];
    if (leg.empty() || name_pattern(row.port(end)) == "swp#s#" || contains(row.port(end), ":")) continue;
    const auto number = leg_number(leg);
    const auto ports = names_in_cell(row.port(end));
    if (number && ports && ports->size() == 1) {
      found.push_back({&row, end, *number});
    } else {
      listing.refuse(row.line, fmt::format("'{}' of '{}' is not one leg of one port; write a number such as 1, give "
                                           "each leg a row, or leave the column out with --map",
                                           leg, row.port(end)));
    }
  }
  return found;
}

void name_split_ends(const std::vector<SplitEnd>& ends, Listing& listing) {
  std::set<std::size_t> numbers;
  std::map<std::string, std::size_t> highest;  // by the legs' speed, since a table may have several kinds of splitter
  std::map<std::string, std::set<std::size_t>> legs_at;
  bool has_shared_port = false;
  for (const auto& [row, end, number] : ends) {
    numbers.insert(number);
    highest[(*row)[SheetField::speed]] = std::max(highest[(*row)[SheetField::speed]], number);
    auto& legs = legs_at[row->ends().at(end)];
    legs.insert(number);
    has_shared_port = has_shared_port || legs.size() > 1;
  }
  const std::size_t first = numbers.contains(0) ? 0 : 1;
  if (*numbers.rbegin() - *numbers.begin() >= numbers.size())
    return listing.refuse(
        ends.front().row->line,
        "the legs' numbers skip some, so they may count legs or lanes; number the legs 1, 2 and so on");
  bool is_noted = false;
  for (const auto& [row, end, number] : ends) {
    std::string& port = (*row)[of_end(SheetField::a_port, end)];
    // Ethernet0 with leg 1 and Ethernet4 with leg 2 are the legs' own names already.
    if (!has_shared_port && numbers.size() > 1 && style_of(port) != PortStyle::swp &&
        (*row)[of_end(SheetField::a_cage, end)].empty())
      continue;
    const auto speed = parse_sheet_speed((*row)[SheetField::speed]);
    const std::size_t by_speed = speed && speed->cage && speed->link && speed->link->megabits > 0
                                     ? speed->cage->megabits / speed->link->megabits
                                     : 2;
    const std::size_t legs =
        std::max({std::bit_ceil(highest[(*row)[SheetField::speed]] - first + 1), by_speed, std::size_t{2}});
    const std::string name = leg_name(port, number - first, legs, std::nullopt);
    if (!std::exchange(is_noted, true))
      listing.note(row->line, fmt::format("legs are counted from {}, so leg {} of port {} is read as {}", first, number,
                                          port, name));
    port = name;
  }
}

void refuse_missing_legs(const std::vector<SplitEnd>& ends, Listing& listing) {
  std::set<std::string> split_ports;
  for (const SplitEnd& each : ends) split_ports.insert(each.row->ends().at(each.end));
  for (const ListedCable& cable : listing.cables) {
    for (const Port& end : cable.ends) {
      if (cable.source + 1 == listing.sources.size() && split_ports.contains(listing.end_text(end)))
        listing.refuse(cable.line, fmt::format("the row has no leg, but other rows split {}", listing.end_text(end)));
    }
  }
}

}  // namespace

bool has_leg(const CableRow& row) {
  using enum SheetField;
  return std::ranges::any_of(std::array{a_cage, b_cage, a_leg, b_leg, leg},
                             [&](SheetField field) { return !row[field].empty(); });
}

void name_legs(std::vector<CableRow>& rows, Listing& listing) {
  for (std::size_t end = 0; end < 2; ++end) take_cages_for_ports(rows, end);
  give_legs_an_end(rows, listing);
  auto ends = split_ends(rows, 0, listing);
  std::ranges::copy(split_ends(rows, 1, listing), std::back_inserter(ends));
  if (ends.empty()) return;
  refuse_missing_legs(ends, listing);
  name_split_ends(ends, listing);
}

}  // namespace starctl
