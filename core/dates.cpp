#include "core/dates.h"

#include "core/text.h"

namespace starctl {
namespace {

std::optional<unsigned> two_digits(std::string_view text, std::size_t at, unsigned max) {
  const auto number = at + 2 <= text.size() ? parse_number<unsigned>(text.substr(at, 2)) : std::nullopt;
  return number <= max ? number : std::nullopt;
}

}  // namespace

std::optional<std::chrono::sys_days> parse_date(std::string_view text) {
  if (!matches_wildcard(text, "???\?-?\?-??")) return std::nullopt;
  const auto year = parse_number<int>(text.substr(0, 4));
  const auto date = std::chrono::year(year.value_or(0)) / std::chrono::month(two_digits(text, 5, 12).value_or(0)) /
                    std::chrono::day(two_digits(text, 8, 31).value_or(0));
  if (!year || !date.ok()) return std::nullopt;
  return date;
}

std::optional<std::chrono::sys_seconds> parse_time(std::string_view text) {
  const auto day = parse_date(text.substr(0, 10));
  const auto hour = two_digits(text, 11, 23);  // in 2026-12-25T10:20:30, the hour starts at offset 11
  const auto minute = two_digits(text, 14, 59);
  const auto second = two_digits(text, 17, 60);  // 60 is a leap second
  if (!day || !hour || !minute || !second) return std::nullopt;
  const auto time = *day + std::chrono::seconds(*hour * 3600 + *minute * 60 + *second);
  const auto sign = text.find_first_of("+-", 19);
  if (sign == std::string_view::npos) return time;
  const std::string zone = replace_all(trim(text.substr(sign + 1)), ":", "") + "00";  // the minutes are optional
  const auto zone_hours = two_digits(zone, 0, 23);
  const auto zone_minutes = two_digits(zone, 2, 59);
  if (!zone_hours || !zone_minutes) return std::nullopt;
  const std::chrono::minutes offset(*zone_hours * 60 + *zone_minutes);
  return text[sign] == '+' ? time - offset : time + offset;
}

std::string to_string(std::chrono::sys_days day) {
  const std::chrono::year_month_day date(day);
  return fmt::format("{}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

}  // namespace starctl
