#pragma once

#include <map>

#include "checks/check.h"

namespace starctl::checks {

struct Lateness {
  Micros computed{};
  Micros usual{};
  Micros others_waited{};
  bool is_late = false;
  bool has_slow_cpu = false;  // not clearly late, but slow enough to delay its own chunks
};

// Covers the hosts that took part in a built-in collective with three or more ranks.
std::map<DeviceId, Lateness> lateness_of_hosts(const Cluster& cluster);

}  // namespace starctl::checks
