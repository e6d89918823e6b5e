#include "reports/model/strength.h"

#include "core/text.h"

namespace starctl {

Strength& Strength::at_least(std::string name, double value, std::string text) {
  demands_[std::move(name)] = {value, std::move(text)};
  return *this;
}

Strength& Strength::at_most(std::string name, double limit, std::string text) {
  return at_least(std::move(name), -limit, std::move(text));
}

Strength& Strength::lasts(std::string name, Millis time) {
  return at_least(std::move(name), static_cast<double>(time.count()), length_text(time));
}

Strength& Strength::includes(std::string name) { return at_least(std::move(name), 0, ""); }

Strength& Strength::operator+=(const Strength& more) {
  demands_.insert(more.demands_.begin(), more.demands_.end());
  return *this;
}

std::optional<std::string> Strength::shortfall_from(const Strength& wanted) const {
  for (const auto& [name, demand] : wanted.demands_) {
    const auto own = demands_.find(name);
    if (own == demands_.end()) return fmt::format("it had no {}", name);
    if (own->second.level < demand.level)
      return fmt::format("its {} was {} instead of {}", name, own->second.text, demand.text);
  }
  return std::nullopt;
}

std::string length_text(Millis time) {
  const auto in = [&](Millis unit) {
    return decimal(static_cast<double>(time.count()) / static_cast<double>(unit.count()), 1);
  };
  if (time >= std::chrono::days(4)) return in(std::chrono::days(1)) + " days";
  if (time >= std::chrono::minutes(2) && time < std::chrono::hours(1)) return in(std::chrono::minutes(1)) + " min";
  return to_string(time);
}

}  // namespace starctl
