#pragma once

#include "checks/host.h"
#include "checks/norm.h"

namespace starctl::checks {

// Checks each value against the profile if the profile sets it, and otherwise against the majority of its kind.
class Baseline {
 public:
  struct Value {
    std::string text;
    Patterns pinned{};  // the values that the profile allows; empty if it sets none
    std::string component{};
    std::string kind{};  // values are compared within a kind, among hosts of one profile
  };

  void add(const Host& host, Value value);
  void judge(Findings& findings) const;

 private:
  struct Entry {
    DeviceId host;
    std::string group;
    Value value;
  };
  std::vector<Entry> entries_;
  Norm<std::string> norm_;
};

// Builds a check from a Baseline. `collect` adds one host's values, or reports why the host has none.
Judgement<Cluster> compared(void (*collect)(const Host&, Baseline&));

// A count from the profile as a pattern for `Value::text`, such as "8 GPUs".
Patterns pinned_count(Count count, std::string_view noun);

}  // namespace starctl::checks
