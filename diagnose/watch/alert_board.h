#pragma once

#include <deque>

#include "diagnose/watch/watch_state.h"

namespace starctl {

// Raises and clears alerts. One to three consecutive readings above the limit raise an alert, depending on its kind.
// Three below half of the limit clear it (one for a route). Without a reading, an alert keeps its state.
class AlertBoard {
 public:
  std::optional<WatchEvent> observe(const Signal& signal, WallTime now);
  std::vector<Alert> active() const;

 private:
  struct Entry {
    std::optional<Alert> alert{};
    int streak = 0;  // consecutive readings that would change the state
  };
  std::map<std::pair<AlertKind, std::string>, Entry> entries_;
};

// Compares each of a host's round-trip times with the 99th percentile of its earlier ones.
class LatencyBaseline {
 public:
  // Empty until there are enough samples for a baseline.
  std::optional<Signal> judge(const std::string& host, Micros round_trip);

 private:
  std::deque<Micros> usual_;
  std::size_t late_in_a_row_ = 0;
};

}  // namespace starctl
