#pragma once

#include <deque>

#include "diagnose/watch/watch_state.h"

namespace starctl {

// An alert is raised by readings in a row above its limit, and cleared by three below half of it. What is not read
// stays as it was.
class AlertBoard {
 public:
  std::optional<WatchEvent> observe(const Signal& signal, WallTime now);
  std::vector<Alert> active() const;

 private:
  struct Entry {
    std::optional<Alert> alert{};
    int streak = 0;  // of readings that speak for the other state
  };
  std::map<std::pair<AlertKind, std::string>, Entry> entries_;
};

// A host's round trips, each held against the 99th percentile of its earlier ones.
class LatencyBaseline {
 public:
  // Empty until there are enough.
  std::optional<Signal> judge(const std::string& host, Micros round_trip);

 private:
  std::deque<Micros> usual_;
  std::size_t late_in_a_row_ = 0;
};

}  // namespace starctl
