#include "core/units.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "core/text.h"

namespace starctl {
namespace {

struct Unit {
  std::string_view suffix;
  double factor;
};

// InfiniBand's generations in Gb/s, at the usual four lanes.
const std::initializer_list<Unit> kInfinibandRates = {{"sdr", 10},  {"ddr", 20},     {"qdr", 40},  {"fdr", 56},
                                                      {"edr", 100}, {"hdr100", 100}, {"hdr", 200}, {"ndr200", 200},
                                                      {"ndr", 400}, {"xdr", 800}};
const std::initializer_list<Unit> kSizeUnits = {{"", 1},       {"b", 1},        {"k", 0x1p10}, {"kib", 0x1p10},
                                                {"m", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30}, {"gib", 0x1p30},
                                                {"t", 0x1p40}, {"tib", 0x1p40}};

std::optional<double> parse_scaled(std::string_view text, std::initializer_list<Unit> units) {
  text = trim(text);
  const auto digits = text.substr(0, text.size() - unit_of(text).size());
  const auto number = parse_number<double>(digits);
  const std::string suffix = lowercase(trim(text.substr(digits.size())));
  for (const Unit& unit : units) {
    if (number && unit.suffix == suffix && *number * unit.factor < 1e15) return *number * unit.factor;
  }
  return std::nullopt;
}

}  // namespace

std::string_view unit_of(std::string_view text) {
  if (text.find_first_of("0123456789.") != 0) return text;
  double number = 0;
  return text.substr(static_cast<std::size_t>(std::from_chars(text.begin(), text.end(), number).ptr - text.begin()));
}

std::string decimal(double value, int places) {
  std::string text = fmt::format("{:.{}f}", value, places);
  if (contains(text, ".")) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

Result<Millis> parse_duration(std::string_view text) {
  constexpr double kYear = 365 * 24 * 3600e3;
  const auto millis =
      parse_scaled(text, {{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 60e3}, {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}});
  if (!millis || *millis < 1 || *millis > kYear)
    return Error{fmt::format("'{}' is not a duration such as 500ms, 30s or 2m", text)};
  return Millis(std::llround(*millis));
}

Result<Speed> parse_speed(std::string_view text) {
  std::string plain = lowercase(trim(text));
  for (const Unit& rate : kInfinibandRates) {
    if (plain == rate.suffix) return Speed{static_cast<std::uint64_t>(rate.factor * 1000)};
  }
  for (const std::string_view tail : {"bit/s", "b/sec", "b/s", "bps", "bit", "be", "b"}) {
    if (!plain.ends_with(tail)) continue;
    plain.resize(plain.size() - tail.size());
    break;
  }
  const auto megabits = parse_scaled(plain, {{"m", 1}, {"g", 1e3}, {"t", 1e6}});
  if (!megabits || *megabits < 1)
    return Error{fmt::format("'{}' is not a speed with its unit, such as 400G or 25000M", text)};
  return Speed{static_cast<std::uint64_t>(std::llround(*megabits))};
}

Result<Bytes> parse_bytes(std::string_view text) {
  const auto count = parse_scaled(text, kSizeUnits);
  if (!count) return Error{fmt::format("'{}' is not a size such as 4096, 64K or 1M", text)};
  return Bytes{static_cast<std::uint64_t>(*count)};
}

Result<Ratio> parse_percentage(std::string_view text) {
  const auto value = parse_scaled(text, {{"%", 1}});
  if (!value || *value > 100) return Error{fmt::format("'{}' is not a percentage such as 0.1%", text)};
  return Ratio{*value / 100};
}

std::string to_string(Millis duration) {
  if (duration.count() < 1000) return fmt::format("{} ms", duration.count());
  if (duration >= std::chrono::hours(1)) return decimal(static_cast<double>(duration.count()) / 3600e3, 1) + " h";
  return decimal(static_cast<double>(duration.count()) / 1000, 1) + " s";
}

std::string to_string(Speed speed) {
  if (speed.megabits < 1000) return fmt::format("{}M", speed.megabits);
  return decimal(static_cast<double>(speed.megabits) / 1000, 3) + "G";
}

std::string to_string(Bytes size) {
  auto value = static_cast<double>(size.count);
  for (const char* unit : {" B", " KiB", " MiB", " GiB"}) {
    if (value < 1024) return decimal(value, 1) + unit;
    value /= 1024;
  }
  return decimal(value, 2) + " TiB";
}

std::string to_string(Ratio ratio) {
  const double percent = ratio.value * 100;
  const int places = percent <= 0 ? 0 : std::clamp(1 - static_cast<int>(std::floor(std::log10(percent))), 1, 8);
  return decimal(percent, places) + "%";
}

std::string to_string(Celsius temperature) { return decimal(temperature.degrees, 1) + " C"; }
std::string to_string(PcieLink link) { return fmt::format("{} GT/s x{}", decimal(link.gigatransfers, 1), link.lanes); }

Speed from_gigabytes(double a_second) { return {static_cast<std::uint64_t>(std::llround(a_second * 8000))}; }

std::optional<std::string> parse_pci_address(std::string_view text) {
  std::string address = lowercase(trim(text));
  if (matches_wildcard(address, "??:??.?")) address.insert(0, "0000:");
  if (matches_wildcard(address, "????:??:??")) address += ".0";
  if (!matches_wildcard(address, "????*:??:??.?") ||
      address.find_first_not_of("0123456789abcdef:.") != std::string::npos || std::ranges::count(address, ':') != 2)
    return std::nullopt;
  while (address.size() > 12 && address.front() == '0') address.erase(0, 1);
  return address;
}

Result<Ber> parse_ber(std::string_view text) {
  const auto value = parse_number<double>(trim(text));
  if (!value || !(*value >= 1e-20 && *value <= 1e-2))
    return Error{fmt::format("'{}' is not a bit error rate such as 1e-12", text)};
  return Ber{*value};
}

Result<Decibels> parse_decibels(std::string_view text) {
  const auto value = parse_scaled(text, {{"", 1}, {"db", 1}});
  if (!value) return Error{fmt::format("'{}' is not a loss such as 2.5dB", text)};
  return Decibels{*value};
}

std::optional<Guid> parse_guid(std::string_view text) {
  std::string digits = replace_all(lowercase(trim(text)), ":", "");
  if (digits.starts_with("0x")) digits.erase(0, 2);
  const auto value = parse_number<std::uint64_t>(digits, 16).value_or(0);
  return value != 0 ? std::optional(Guid{value}) : std::nullopt;
}

std::string to_string(Ber rate) {
  if (rate.value <= 0) return "0";
  return replace_all(replace_all(fmt::format("{:.1e}", rate.value), ".0e", "e"), "e-0", "e-");
}

std::string to_string(Decibels loss) { return decimal(loss.value, 2) + " dB"; }

std::string to_string(Guid guid) { return fmt::format("{:#018x}", static_cast<std::uint64_t>(guid)); }

}  // namespace starctl
