#include "inventory/import/sheet_speed.h"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "core/formats/decode_text.h"
#include "core/formats/numbers.h"
#include "core/text.h"
#include "inventory/cabling/name_clues.h"

namespace starctl {
namespace {

struct WrittenRate {
  Speed speed;
  std::uint64_t times = 1;     // 2 in 2x400G
  bool is_generation = false;  // such as NDR
};

std::vector<WrittenRate> rates_in(const std::string& text) {
  static const RE2 rate(
      R"re((?:^|[^a-z0-9.])(?:(\d{1,2}) ?x ?)?(?:(\d+(?:\.\d+)?) ?(gig|[gt]|mb)(?:[a-wyz]*)|(\d{3,})m\b|([sdqfehnx]dr(?:[12]00)?))(?: ?x ?(\d)\b)?)re");
  std::vector<WrittenRate> rates;
  re2::StringPiece rest(text);
  std::array<std::string, 6> parts;
  auto& [before, number, unit, megabits, generation, after] = parts;
  while (RE2::FindAndConsume(&rest, rate, &before, &number, &unit, &megabits, &generation, &after)) {
    const auto speed =
        parse_speed(megabits.empty() ? fmt::format("{}{:.1}{}", number, unit, generation) : megabits + "m");
    const auto times = parse_number<std::uint64_t>(before.empty() ? after : before).value_or(1);
    if (speed) rates.push_back({*speed, std::max<std::uint64_t>(times, 1), !generation.empty()});
  }
  return rates;
}

// "2x400G" is a splitter's legs. But "400G (4x100G)" may also be the lanes of one link, and "4xNDR" is.
Result<SheetSpeed> speed_of_legs(const std::string& text, const std::vector<WrittenRate>& rates,
                                 const WrittenRate& leg) {
  const Speed all_legs{leg.speed.megabits * leg.times};
  Speed whole;
  for (const WrittenRate& rate : rates) {
    if (rate.times == 1) whole = std::max(whole, rate.speed);
  }
  const NameWords words(text);
  const bool says_splitter = contains(text, ">") || words.has({"to", "auf", "zu", "breakout", "splitter", "split",
                                                               "fanout", "twin", "转", "轉", "分", "→"});
  if (whole <= leg.speed) {
    const bool is_width = leg.is_generation && leg.times == 4;
    return SheetSpeed{leg.speed, is_width ? std::nullopt : std::optional(all_legs)};
  }
  if (says_splitter && all_legs > whole) return Error{"has legs that are faster than the whole"};
  if (says_splitter) return SheetSpeed{leg.speed, whole};
  if (words.has({"pam", "nrz", "lane", "lanes"})) return SheetSpeed{whole};
  if (leg.times == 2 && whole == all_legs && whole >= Speed{400'000}) return SheetSpeed{leg.speed, whole};
  return Error{
      fmt::format("may be one link of {}, or a splitter with legs of {}", to_string(whole), to_string(leg.speed))};
}

Result<SheetSpeed> speed_of_rates(const std::string& text, std::vector<WrittenRate> rates) {
  if (const auto leg = std::ranges::find_if(rates, [](const WrittenRate& rate) { return rate.times > 1; });
      leg != rates.end())
    return speed_of_legs(text, rates, *leg);
  const NameWords words(text);
  const bool has_two_ends = contains(text, ">") || words.has({"to", "auf", "zu", "转", "轉", "→"});
  // In "NDR 200G", the number is the more exact.
  if (!has_two_ends && !std::ranges::all_of(rates, &WrittenRate::is_generation))
    std::erase_if(rates, [](const WrittenRate& rate) { return rate.is_generation; });
  const auto [slowest, fastest] = std::ranges::minmax(rates, {}, &WrittenRate::speed);
  if (slowest.speed != fastest.speed && has_two_ends) return SheetSpeed{slowest.speed, fastest.speed};
  if (slowest.speed != fastest.speed) return Error{"names two speeds"};
  // The legs may be counted by their plugs or optics, as in "800G to 2xQSFP112" and "800G 2xDR4".
  static const RE2 plugs(R"re((?:^|[^a-z0-9])([248]) ?x ?(?:[oq]?sfp|[dsfvl]r\d))re");
  if (std::uint64_t legs = 0; RE2::PartialMatch(text, plugs, &legs))
    return SheetSpeed{Speed{fastest.speed.megabits / legs}, fastest.speed};
  if (words.has({"breakout", "splitter", "split", "fanout", "twin", "分"}))
    return Error{"may be the speed of the whole splitter, or of one leg"};
  return SheetSpeed{fastest.speed};
}

}  // namespace

Result<SheetSpeed> parse_sheet_speed(std::string_view cell) {
  std::string text = lowercase(with_plain_letters(cell.substr(0, 200)));
  // 200000 means Mb/s, while 200 and 1600 mean Gb/s. No link runs at 100.000 in any other unit than Mb/s.
  const bool has_thousands = text.size() > 4 && (text.ends_with(",000") || text.ends_with(".000"));
  if (const auto number = parse_decimal_cell(has_thousands ? std::string(text).erase(text.size() - 4, 1) : text)) {
    if (!(*number >= 0.001 && *number < 1e7)) return SheetSpeed{};
    return SheetSpeed{Speed{static_cast<std::uint64_t>(*number < 1000 || *number == 1600 ? *number * 1000 : *number)}};
  }
  if (const auto plain = parse_speed(text); plain && !contains(text, "dr") && !text.ends_with('e'))
    return SheetSpeed{*plain};
  static const RE2 decimal_comma(R"re((\d),(\d ?[gt]))re");
  static const RE2 choice(R"re((?:^|[^a-z0-9.])\d+ ?/ ?\d+ ?[gm])re");  // 10/25G
  text = replace_all(replace_all(text, "×", "x"), "*", "x");
  static const RE2 joined_to(R"re(([gtre]|\d)to(\d))re");
  RE2::GlobalReplace(&text, joined_to, "\\1 to \\2");
  RE2::GlobalReplace(&text, decimal_comma, "\\1.\\2");
  if (RE2::PartialMatch(text, choice)) return Error{"names two speeds"};
  const auto rates = rates_in(text);
  if (rates.empty()) return SheetSpeed{};
  auto speed = speed_of_rates(text, rates);
  const NameWords words(text);
  if (speed && words.has({"gbe", "ge", "gige", "ethernet", "eth", "roce"})) speed->transport = Transport::roce;
  if (speed && !speed->transport &&
      (std::ranges::any_of(rates, &WrittenRate::is_generation) || words.has({"ib", "infiniband"})))
    speed->transport = Transport::infiniband;
  return speed;
}

}  // namespace starctl
