#include "inventory/import/port_ranges.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/formats/decode_text.h"
#include "core/host_set.h"
#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

constexpr int kMostNamesInACell = 1024;
constexpr std::size_t kLongestRangeText = 200;

// The numbers in a name, as views into it.
std::vector<std::string_view> numbers_in(std::string_view name) {
  std::vector<std::string_view> numbers;
  for (std::size_t at = 0; (at = name.find_first_of("0123456789", at)) != std::string_view::npos;) {
    const auto end = std::min(name.find_first_not_of("0123456789", at), name.size());
    numbers.push_back(name.substr(at, end - at));
    at = end;
  }
  return numbers;
}

// The second name of a range or list may leave out what it shares with the first: swp1s0 and "s3" give swp1s3.
std::optional<std::string> completed(std::string_view first, std::string_view last) {
  const std::string whole = name_pattern(first);
  const std::string tail = name_pattern(last);
  const auto own = numbers_in(last);
  if (own.empty() || !whole.ends_with(tail)) return std::nullopt;
  const auto numbers = numbers_in(first);
  const auto shared = static_cast<std::size_t>(numbers[numbers.size() - own.size()].data() - first.data());
  return fmt::format("{}{}", first.substr(0, shared),
                     last.substr(static_cast<std::size_t>(own[0].data() - last.data())));
}

struct NameRange {
  std::string first;
  std::string last;
  bool has_hyphen = false;  // and so may be one name
};

std::optional<NameRange> range_in(const std::string& text) {
  static const RE2 separator(R"re((?i)(\s*(?:~|\.\.\.?|–|—|→|->|至|到)\s*|\s+(?:to|bis|thru|through|-)\s+|-))re");
  static const RE2 lane_suffix(R"re((\d+)((?:/|s)\d+))re");
  re2::StringPiece rest(text);
  for (re2::StringPiece found; text.size() <= kLongestRangeText && RE2::FindAndConsume(&rest, separator, &found);) {
    const std::string first(text.data(), found.data());
    const std::string second(rest.data(), rest.size());
    if (const auto last = completed(first, second)) return NameRange{first, *last, found == "-"};
    // In Ethernet1-4/1 and swp1-4s0, the lane is written once.
    std::string number;
    std::string lane;
    if (!RE2::FullMatch(second, lane_suffix, &number, &lane)) continue;
    if (const auto last = completed(first, number)) return NameRange{first + lane, *last + lane, found == "-"};
  }
  return std::nullopt;
}

// Whether the hyphen can only be part of one name. Only a switch's ports are ever counted downwards.
bool is_one_name(const NameRange& range) {
  static const RE2 adapter(R"re((?i)(?:cx|connectx|bf|bluefield)[ -]?\d)re");
  return range.has_hyphen &&
         (range.first == range.last || RE2::FullMatch(range.first, adapter) ||
          (natural_less(range.last, range.first) && !is_ethernet_switch_style(style_of(range.first))));
}

Outcome add_range(const NameRange& range, std::vector<std::string>& names) {
  const auto firsts = numbers_in(range.first);
  const auto lasts = numbers_in(range.last);
  std::vector<std::size_t> changing;
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    if (firsts[i] != lasts[i]) changing.push_back(i);
  }
  if (changing.size() != 1)
    return Error{
        fmt::format("the ports from {} to {} are unclear; exactly one number must change", range.first, range.last)};
  const std::string_view number = firsts[changing[0]];
  const auto from = parse_number<int>(number);
  const auto to = parse_number<int>(lasts[changing[0]]);
  if (!from || !to || std::abs(*to - *from) + std::ssize(names) >= kMostNamesInACell)
    return Error{fmt::format("it has more than {} names", kMostNamesInACell)};
  const auto at = static_cast<std::size_t>(number.data() - range.first.data());
  const int step = *to < *from ? -1 : 1;
  for (int value = *from; value != *to + step; value += step)
    names.push_back(
        std::string(range.first)
            .replace(at, number.size(), fmt::format("{:0{}}", value, number[0] == '0' ? number.size() : 1)));
  return Done{};
}

// The items of "swp1, swp2", "1 & 2" or "eth1/eth2". "Slot 4, Port 1" is one item.
std::vector<std::string> list_items(const std::string& text) {
  static const RE2 separator(R"re((?i)\s*[,;&+\n、]\s*|\s+(?:and|und)\s+)re");
  static const RE2 slashed(R"re([A-Za-z][^/]*(?:/[A-Za-z][^/]*)+)re");
  std::string marked = text;
  RE2::GlobalReplace(&marked, separator, ",");
  if (RE2::FullMatch(marked, slashed) && !contains(marked, ",")) marked = replace_all(marked, "/", ",");
  std::vector<std::string> items;
  for (const auto item : split(marked, ',')) {
    if (items.empty()) {
      items.emplace_back(item);
      continue;
    }
    // An item may be a range, whose first name is then what must fit.
    const auto before = range_in(items.back());
    const auto own = range_in(std::string(item));
    const auto full = completed(before ? before->last : items.back(), own ? own->first : item);
    if (!full) return {text};
    items.push_back(own ? *full + std::string(item.substr(std::min(own->first.size(), item.size()))) : *full);
  }
  return items;
}

}  // namespace

std::string with_plain_hyphens(std::string text) {
  for (const char* hyphen : {"\u2010", "\u2011", "\u2012", "\u2212"}) text = replace_all(text, hyphen, "-");
  return text;
}

Result<std::vector<std::string>> names_in_cell(std::string_view cell) {
  static const RE2 sr_linux_port(R"re(e\d\d?-\d+(?:-\d)?)re");
  const std::string text = with_plain_hyphens(with_plain_letters(cell));
  if (text.find_first_of("-~.,;&+/[ \n\xE2\xE3\xE5\xE8") == std::string::npos) return std::vector{text};
  if (RE2::FullMatch(text, sr_linux_port)) return std::vector{text};
  if (matches_wildcard(text, "*[*-*]*") || matches_wildcard(text, "*[*,*]*")) {
    auto names = expand_host_set(text);
    if (names && std::ssize(*names) > kMostNamesInACell)
      return Error{fmt::format("it has more than {} names", kMostNamesInACell)};
    return names;
  }
  std::vector<std::string> names;
  for (const std::string& item : list_items(text)) {
    const auto range = range_in(item);
    if (!range || is_one_name(*range)) {
      names.push_back(item);
    } else if (const auto added = add_range(*range, names); !added) {
      return added.error();
    }
  }
  return names;
}

void HyphenatedNames::observe(std::string_view port) {
  if (!contains(port, "-")) return;
  if (const auto range = range_in(std::string(port)); range && is_one_name(*range))
    patterns_.insert(name_pattern(port));
}

bool HyphenatedNames::has(std::string_view port) const { return patterns_.contains(name_pattern(port)); }

bool may_skip_lanes(const std::vector<std::string>& ports) {
  const auto number_of = [](const std::string& port) {
    const std::string key = port_key(port);
    return key.starts_with("et") ? parse_number<int>(key.substr(2)).value_or(1) : 1;
  };
  const int first = number_of(ports.front());
  const int last = number_of(ports.back());
  return ports.size() > 2 && first % 2 == 0 && last % 2 == 0 && std::abs(last - first) + 1 == std::ssize(ports);
}

std::optional<std::vector<std::string>> skipping_lanes(const std::vector<std::string>& ports, std::size_t count) {
  for (const std::size_t lanes : {2U, 4U, 8U}) {
    if (!may_skip_lanes(ports) || (count - 1) * lanes + 1 != ports.size()) continue;
    std::vector<std::string> spaced;
    for (std::size_t i = 0; i < ports.size(); i += lanes) spaced.push_back(ports[i]);
    return spaced;
  }
  return std::nullopt;
}

}  // namespace starctl
