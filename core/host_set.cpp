#include "core/host_set.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "core/text.h"

namespace starctl {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kMaxDigits = 18;  // any number of this length fits in 64 bits

std::string padded(std::uint64_t number, std::size_t width) { return fmt::format("{:0{}}", number, width); }

struct Range {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::size_t width = 0;  // digits, with leading zeros: 3 for 001-064
};

// Literal text, then the numbers of the bracket after it, if any.
struct Segment {
  std::string_view text;
  std::vector<Range> ranges;
};
using Term = std::vector<Segment>;  // one comma-separated part of a pattern, such as gpu[001-064]

Result<std::vector<Range>> parse_ranges(std::string_view list) {
  std::vector<Range> ranges;
  for (const auto item : split(list, ',')) {
    const auto bounds = split(item, '-');
    const auto low = trim(bounds.front());
    const auto high = trim(bounds.back());
    const auto first = parse_number<std::uint64_t>(low);
    const auto last = parse_number<std::uint64_t>(high);
    if (!first || !last || bounds.size() > 2 || low.size() > kMaxDigits || high.size() > kMaxDigits) {
      return Error{fmt::format("'{}' is not a number or a range such as 01-16", item)};
    }
    if (*first > *last) return Error{fmt::format("the range {} runs backwards", item)};
    if (padded(*last, low.size()) != high) return Error{fmt::format("the ends of {} are padded differently", item)};
    ranges.push_back({*first, *last, low.size()});
  }
  return ranges;
}

Result<std::vector<Term>> parse_terms(std::string_view rest) {
  std::vector<Term> terms(1);
  while (true) {
    const auto stop = rest.find_first_of("[],");
    const bool bracket = stop != std::string_view::npos && rest[stop] == '[';
    std::string_view text = rest.substr(0, stop);
    while (terms.back().empty() && !text.empty() && trim(text.substr(0, 1)).empty()) text.remove_prefix(1);
    while (!bracket && !text.empty() && trim(text.substr(text.size() - 1)).empty()) text.remove_suffix(1);
    terms.back().push_back({text, {}});
    if (bracket) {
      const auto close = rest.find(']', stop);
      if (close == std::string_view::npos) return Error{"a '[' is never closed"};
      auto ranges = parse_ranges(rest.substr(stop + 1, close - stop - 1));
      if (!ranges) return ranges.error();
      terms.back().back().ranges = std::move(*ranges);
      rest.remove_prefix(close + 1);
      continue;
    }
    if (terms.back().size() == 1 && text.empty()) return Error{"a name is empty"};
    if (stop == std::string_view::npos) return terms;
    if (rest[stop] == ']') return Error{"a ']' has no '['"};
    rest.remove_prefix(stop + 1);
    terms.emplace_back();
  }
}

Outcome check_size(const std::vector<Term>& terms) {
  double total = 0;  // products overflow any integer
  for (const Term& term : terms) {
    double product = 1;
    std::size_t length = 0;
    for (const Segment& segment : term) {
      double choices = 0;
      for (const Range& range : segment.ranges) choices += static_cast<double>(range.last - range.first + 1);
      product *= std::max(choices, 1.0);
      length += segment.text.size() + (segment.ranges.empty() ? 0 : segment.ranges.front().width);
    }
    if (length > kMaxNameLength) return Error{fmt::format("a name is over the limit of {} characters", kMaxNameLength)};
    total += product;
  }
  if (total <= kMaxSetSize) return Done{};
  const std::string size = total < 1e18 ? with_separators(static_cast<std::size_t>(total)) : "too many";
  return Error{fmt::format("it expands to {} names; the limit is {}", size, with_separators(kMaxSetSize))};
}

std::vector<std::string> expand(const Term& term) {
  std::vector<std::string> stems{""};
  for (const Segment& segment : term) {
    std::vector<std::string> longer;
    for (const auto& stem : stems) {
      if (segment.ranges.empty()) longer.push_back(fmt::format("{}{}", stem, segment.text));
      for (const Range& range : segment.ranges) {
        for (auto n = range.first; n <= range.last; ++n)
          longer.push_back(fmt::format("{}{}{}", stem, segment.text, padded(n, range.width)));
      }
    }
    stems = std::move(longer);
  }
  return stems;
}

// A name split into text (even indexes) and numbers (odd indexes). "r1n02" is "r", "1", "n", "02", "".
using Pieces = std::vector<std::string>;

Pieces pieces_of(std::string_view name) {
  Pieces pieces(1);
  while (!name.empty()) {
    const auto digits = name.substr(0, name.find_first_not_of(kDigits));
    if (digits.empty() || digits.size() > kMaxDigits) {
      const auto text = digits.empty() ? name.substr(0, 1) : digits;
      pieces.back() += text;
      name.remove_prefix(text.size());
    } else {
      pieces.emplace_back(digits);
      pieces.emplace_back();
      name.remove_prefix(digits.size());
    }
  }
  return pieces;
}

std::string fold_numbers(std::vector<std::string> numbers) {
  std::ranges::sort(numbers, natural_less);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  if (numbers.size() == 1) return numbers.front();
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() &&
           numbers[last + 1] == padded(std::stoull(numbers[last]) + 1, numbers[first].size()))
      ++last;
    ranges.push_back(first == last ? numbers[first] : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::format("[{}]", join(ranges, ","));
}

}  // namespace

Result<std::vector<std::string>> expand_host_set(std::string_view pattern) {
  const auto refuse = [&](const Error& error) {
    return Error{fmt::format("bad set '{}': {}", pattern.substr(0, 80), error.message)};
  };
  const auto terms = parse_terms(trim(pattern));
  if (!terms) return refuse(terms.error());
  if (const auto sized = check_size(*terms); !sized) return refuse(sized.error());

  std::vector<std::string> names;
  std::unordered_set<std::string> seen;
  for (const Term& term : *terms) {
    for (auto& name : expand(term)) {
      if (seen.insert(name).second) names.push_back(std::move(name));
    }
  }
  return names;
}

std::string fold_host_set(const std::vector<std::string>& names) {
  std::vector<Pieces> terms;
  std::size_t longest = 0;
  for (const auto& name : names) longest = std::max(longest, terms.emplace_back(pieces_of(name)).size());

  // Merges terms that differ in one number only, from the last number to the first.
  for (std::size_t from_end = 2; from_end <= std::max<std::size_t>(longest, 2); from_end += 2) {
    std::map<Pieces, std::vector<std::string>> groups;
    for (Pieces& term : terms) {
      const bool has_number = term.size() > from_end;
      std::string number = has_number ? std::exchange(term[term.size() - from_end], {}) : "";
      groups[term].push_back(std::move(number));
    }
    terms.clear();
    for (auto& [rest, numbers] : groups) {
      terms.push_back(rest);
      if (rest.size() > from_end) terms.back()[rest.size() - from_end] = fold_numbers(std::move(numbers));
    }
  }
  std::vector<std::string> patterns;
  patterns.reserve(terms.size());
  for (const Pieces& term : terms) patterns.push_back(join(term, ""));
  return join(patterns, ",");
}

}  // namespace starctl
