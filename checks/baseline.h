#pragma once

#include "checks/host.h"
#include "checks/norm.h"

namespace starctl::checks {

// Holds each value to its profile where that pins it, and otherwise to what most of its kind have.
class Baseline {
 public:
  struct Value {
    std::string text;
    Patterns pinned{};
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

// `collect` adds a host's values, or reports why it has none.
Judgement<Cluster> compared(void (*collect)(const Host&, Baseline&));

// A pinned count as a pattern for `text`, such as "8 GPUs".
Patterns pinned_count(Count count, std::string_view noun);

}  // namespace starctl::checks
