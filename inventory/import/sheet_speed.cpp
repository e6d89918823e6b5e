#include "inventory/import/sheet_speed.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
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

// No leg of a splitter is this fast, so it is the speed of the whole.
constexpr Speed kTwinPort{800'000};

const RE2& rate_pattern() {
  static const RE2 rate(
      R"re((?:^|[^a-z0-9.])(?:(\d{1,2}) ?x ?)?(?:(\d+(?:\.\d+)?) ?(gig|[gt]|mb)(?:[a-wyz]*)|(\d{3,})m\b|([sdqfehnx]dr(?:[12]00)?))(?: ?x ?(\d)\b)?)re");
  return rate;
}

// In lower case, with one spelling of "x", of "to" and of a decimal point, and with the unit that 2x400 leaves out.
std::string plain_speed_text(std::string_view cell) {
  static const RE2 joined_to(R"re(([gtre]|\d)to(\d))re");
  static const RE2 decimal_comma(R"re((\d),(\d ?[gt]))re");
  static const RE2 no_unit(R"re(((?:\d ?x|\bto|>) ?(?:25|50|[1248]00))($|[^a-z0-9 ]| (?:[^gm]|$)))re");
  std::string text = replace_all(replace_all(lowercase(with_plain_letters(cell.substr(0, 200))), "×", "x"), "*", "x");
  RE2::GlobalReplace(&text, joined_to, "\\1 to \\2");
  RE2::GlobalReplace(&text, decimal_comma, "\\1.\\2");
  RE2::GlobalReplace(&text, no_unit, "\\1g\\2");
  return text;
}

// What a text says of a splitter, apart from rates.
struct SplitterWords {
  std::optional<std::uint64_t> legs{};
  std::optional<Speed> plug{};  // the most that a leg's plug carries
  bool divides = false;         // a speed beside these words is that of the whole
};

std::optional<SplitterWords> splitter_in(const std::string& text) {
  static const RE2 plugs(
      R"re((?:(?:\bto|>|→) ?([248]) ?x? ?|(?:^|[^a-z0-9])([248]) ?x ?)([oq]?sfp(?:-?dd|\d*)|[dsfvl]r\d))re");
  static const RE2 divided(R"re([gt][a-z]* ?/ ?([248])(?:$|[^a-z0-9]))re");
  static const RE2 ratio(R"re((?:^|[^a-z0-9.])1 ?(?::|x|-?to-?|分) ?([248])(?:$|[^a-z0-9]))re");
  static const std::map<std::string, Speed> plug_speeds = {
      {"sfp28", {25'000}}, {"sfp56", {50'000}}, {"qsfp28", {100'000}}, {"qsfp56", {200'000}}, {"qsfp112", {400'000}}};
  std::string after_to;
  std::string count;
  if (std::string plug; RE2::PartialMatch(text, plugs, &after_to, &count, &plug)) {
    const auto known = plug_speeds.find(plug);
    // "2 x QSFP-DD" may be the plugs at a plain cable's two ends.
    return SplitterWords{parse_number<std::uint64_t>(after_to + count),
                         known == plug_speeds.end() ? std::nullopt : std::optional(known->second),
                         !after_to.empty() || !contains(plug, "sfp")};
  }
  if (std::uint64_t legs = 0; RE2::PartialMatch(text, divided, &legs)) return SplitterWords{legs, {}, true};
  if (std::uint64_t legs = 0; RE2::PartialMatch(text, ratio, &legs)) return SplitterWords{legs};
  const NameWords words(text);
  if (words.has({"y cable", "y kabel", "y splitter", "一分二"})) return SplitterWords{2};
  if (words.has({"breakout", "splitter", "split", "fanout", "twin", "分"})) return SplitterWords{};
  return std::nullopt;
}

Result<SheetSpeed> speed_of_one_leg(Speed written, const SplitterWords& splitter) {
  if (splitter.plug && *splitter.plug >= written) return SheetSpeed{written};
  if (!splitter.legs || !(splitter.divides || splitter.plug || written >= kTwinPort))
    return Error{"may be the speed of the whole splitter, or of one leg"};
  return SheetSpeed{std::min(Speed{written.megabits / *splitter.legs}, splitter.plug.value_or(written)), written};
}

// Whether a number stands alone, and is neither a rate, a length nor a count of lanes.
bool has_leftover_number(std::string text) {
  static const RE2 measure(R"re([\d.,]+ ?(?:[kn]?m|ft|met[er]+s?|lanes?)\b|\b(?:mpo|mtp|cat|pam|om)[ -]?\d+)re");
  static const RE2 number(R"re((?:^|[^a-z0-9.-])\d+(?:$|[^a-z0-9.]))re");
  RE2::GlobalReplace(&text, rate_pattern(), " ");
  RE2::GlobalReplace(&text, measure, " ");
  return RE2::PartialMatch(text, number);
}

std::vector<WrittenRate> rates_in(const std::string& text) {
  std::vector<WrittenRate> rates;
  re2::StringPiece rest(text);
  std::array<std::string, 6> parts;
  auto& [before, number, unit, megabits, generation, after] = parts;
  while (RE2::FindAndConsume(&rest, rate_pattern(), &before, &number, &unit, &megabits, &generation, &after)) {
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
  const bool says_lanes = words.has({"pam", "nrz", "lane", "lanes"});
  if (whole <= leg.speed) {
    if (says_lanes && !says_splitter && !leg.is_generation && leg.speed <= Speed{100'000}) return SheetSpeed{all_legs};
    const bool is_width = leg.is_generation && leg.times == 4;
    return SheetSpeed{leg.speed, is_width ? std::nullopt : std::optional(all_legs)};
  }
  if (says_splitter && all_legs > whole) return Error{"has legs that are faster than the whole"};
  if (says_splitter) return SheetSpeed{leg.speed, whole};
  if (says_lanes) return SheetSpeed{whole};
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
  if (const auto splitter = splitter_in(text)) return speed_of_one_leg(fastest.speed, *splitter);
  // In "NDR 400", the number repeats the speed.
  if (has_leftover_number(replace_all(text, fmt::format("dr {}", fastest.speed.megabits / 1000), "dr")))
    return Error{"has a number whose meaning is unclear"};
  return SheetSpeed{fastest.speed};
}

}  // namespace

Result<SheetSpeed> parse_sheet_speed(std::string_view cell) {
  if (cell.empty()) return SheetSpeed{};
  std::string text = lowercase(with_plain_letters(cell.substr(0, 200)));
  // 200000 means Mb/s, while 200 and 1600 mean Gb/s. No link runs at 100.000 in any other unit than Mb/s.
  const bool has_thousands = text.size() > 4 && (text.ends_with(",000") || text.ends_with(".000"));
  if (const auto number = parse_decimal_cell(has_thousands ? std::string(text).erase(text.size() - 4, 1) : text)) {
    if (!(*number >= 0.001 && *number < 1e7)) return SheetSpeed{};
    return SheetSpeed{Speed{static_cast<std::uint64_t>(*number < 1000 || *number == 1600 ? *number * 1000 : *number)}};
  }
  if (const auto plain = parse_speed(text); plain && !contains(text, "dr") && !text.ends_with('e'))
    return SheetSpeed{*plain};
  static const RE2 choice(R"re((?:^|[^a-z0-9.])\d+ ?/ ?\d+ ?[gm])re");  // 10/25G
  text = plain_speed_text(cell);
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

bool names_a_splitter(std::string_view cell) {
  const auto speed = parse_sheet_speed(cell);
  return (speed && speed->cage) || splitter_in(plain_speed_text(cell));
}

Result<SheetSpeed> speed_in_splitter(const SheetSpeed& stated, std::string_view type) {
  const auto by_type = parse_sheet_speed(type);
  if (by_type && by_type->cage) return !stated.link || stated.link == by_type->cage ? *by_type : stated;
  const auto splitter = splitter_in(plain_speed_text(type));
  if (!splitter || !stated.link || stated.cage || (!splitter->plug && *stated.link < kTwinPort)) return stated;
  return speed_of_one_leg(*stated.link, *splitter);
}

}  // namespace starctl
