#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/units.h"

namespace starctl {

// How hard a check tested: for how long, under which load, and against which limits. Each demand has a name for people,
// such as "soak length". One test is at least as strong as another if it meets every demand of the other.
class Strength {
 public:
  // `text` is the value as people read it.
  Strength& at_least(std::string name, double value, std::string text);
  Strength& at_most(std::string name, double limit, std::string text);  // a lower limit is the stronger
  Strength& lasts(std::string name, Millis time);
  Strength& includes(std::string name);
  Strength& operator+=(const Strength& more);

  // Describes a demand of `wanted` that this does not meet. Empty if this is at least as strong.
  std::optional<std::string> shortfall_from(const Strength& wanted) const;

  bool operator==(const Strength&) const = default;

 private:
  struct Demand {
    double level = 0;  // higher is stronger
    std::string text{};
    bool operator==(const Demand&) const = default;
  };

  std::map<std::string, Demand> demands_;
};

std::string length_text(Millis time);  // 45 s, 2 min, 12 h, 14 days

}  // namespace starctl
