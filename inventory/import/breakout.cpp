#include "inventory/import/breakout.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/text.h"
#include "inventory/cabling/name_clues.h"

namespace starctl {
namespace {

// NetBox's one shuffled breakout gives each connector's first two legs to the first four ports, and the rest to the
// last four.
std::vector<Strand> shuffled_breakout() {
  std::vector<Strand> strands;
  for (std::size_t connector = 0; connector < 2; ++connector) {
    for (std::size_t leg = 0; leg < 4; ++leg)
      strands.push_back({{connector, leg, 4}, {leg / 2 * 4 + connector * 2 + leg % 2}});
  }
  return strands;
}

// In a shuffle, every connector has one leg to each connector of the other end.
std::vector<Strand> shuffled_trunk(std::size_t connectors) {
  std::vector<Strand> strands;
  for (std::size_t a = 0; a < connectors; ++a) {
    for (std::size_t b = 0; b < connectors; ++b) strands.push_back({{a, b, connectors}, {b, a, connectors}});
  }
  return strands;
}

std::vector<Strand> fanned_out(std::size_t legs, bool splits_a) {
  std::vector<Strand> strands;
  for (std::size_t leg = 0; leg < legs; ++leg)
    strands.push_back(splits_a ? Strand{{0, leg, legs}, {leg}} : Strand{{leg}, {0, leg, legs}});
  return strands;
}

}  // namespace

Result<std::vector<Strand>> strands_of(std::string_view profile, std::size_t a_ports, std::size_t b_ports) {
  static const RE2 breakout(R"re(breakout-1c(\d\d?)p-\d+c1p)re");
  static const RE2 shuffle(R"re(trunk-([24])c4p-shuffle)re");
  static const RE2 straight(R"re((?:(?:single|trunk)-\d+c\d+p)?)re");
  const std::string name(profile);
  std::vector<Strand> strands;
  if (std::size_t count = 0; RE2::FullMatch(name, breakout, &count)) {
    strands = fanned_out(count, true);
  } else if (RE2::FullMatch(name, shuffle, &count)) {
    strands = shuffled_trunk(count);
  } else if (name == "breakout-2c4p-8c1p-shuffle") {
    strands = shuffled_breakout();
  } else if (!RE2::FullMatch(name, straight)) {
    return Error{fmt::format("its profile '{}' is not known", profile)};
  } else if (a_ports == b_ports) {
    for (std::size_t i = 0; i < a_ports; ++i) strands.push_back({{i}, {i}});
  } else if (name.empty() && std::min(a_ports, b_ports) == 1) {
    strands = fanned_out(std::max(a_ports, b_ports), a_ports == 1);
  }
  std::erase_if(strands,
                [&](const Strand& each) { return each.a.connector >= a_ports || each.b.connector >= b_ports; });
  if (strands.empty())
    return Error{fmt::format("it has {} at one end and {} at the other", counted(a_ports, "port"), b_ports)};
  return strands;
}

std::string leg_name(const std::string& port, std::size_t leg, std::size_t legs, std::optional<std::size_t> lanes) {
  if (legs == 1) return port;
  // Cages that are split in two or eight are nearly always OSFP or QSFP-DD, and those split in four often QSFP.
  const std::size_t lane = leg * std::max<std::size_t>(lanes.value_or(legs == 3 || legs == 4 ? 4 : 8) / legs, 1);
  const std::size_t last_number = port.find_last_not_of("0123456789") + 1;
  const std::size_t number = parse_number<std::size_t>(port.substr(last_number)).value_or(0);
  const std::string stem = port.substr(0, last_number);
  const std::string pattern = name_pattern(port);
  if (pattern == "swp#") return fmt::format("{}s{}", port, leg);
  if (pattern == "swp#s#") return fmt::format("{}{}", stem, number + leg);
  if (pattern == "etp#") return fmt::format("{}{}", port, static_cast<char>('a' + leg));
  if (pattern == "et-#/#/#") return fmt::format("{}:{}", port, leg);
  if (pattern == "ethernet#" || (pattern == "ethernet#/#" && number == 1))
    return fmt::format("{}{}", stem, number + lane);
  return fmt::format("{}/{}", port, leg + 1);
}

}  // namespace starctl
