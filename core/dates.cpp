#include "core/dates.h"

#include "core/text.h"

namespace starctl {
namespace {

int two_digits(std::string_view text, std::size_t at) {
  return at + 2 <= text.size() ? parse_number<int>(text.substr(at, 2)).value_or(0) : 0;
}

}  // namespace

std::optional<std::chrono::sys_days> parse_date(std::string_view text) {
  if (!matches_wildcard(text, "???\?-?\?-??")) return std::nullopt;
  const auto year = parse_number<int>(text.substr(0, 4));
  const std::chrono::year_month_day date{std::chrono::year(year.value_or(0)), std::chrono::month(two_digits(text, 5)),
                                         std::chrono::day(two_digits(text, 8))};
  if (!year || !date.ok()) return std::nullopt;
  return date;
}

std::optional<std::chrono::sys_seconds> parse_time(std::string_view text) {
  using std::chrono::hours;
  using std::chrono::minutes;
  const auto day = parse_date(text.substr(0, 10));
  if (!day || text.size() < 19) return std::nullopt;
  auto time =
      *day + hours(two_digits(text, 11)) + minutes(two_digits(text, 14)) + std::chrono::seconds(two_digits(text, 17));
  if (const auto zone = text.find_first_of("+-", 19); zone != std::string_view::npos)
    time -=
        (text[zone] == '+' ? 1 : -1) * (hours(two_digits(text, zone + 1)) + minutes(two_digits(text, text.size() - 2)));
  return time;
}

std::string to_string(std::chrono::sys_days day) {
  const std::chrono::year_month_day date(day);
  const auto padded = [](unsigned number) { return fmt::format("{}{}", number < 10 ? "-0" : "-", number); };
  return fmt::format("{}{}{}", static_cast<int>(date.year()), padded(static_cast<unsigned>(date.month())),
                     padded(static_cast<unsigned>(date.day())));
}

}  // namespace starctl
