#pragma once

#include <map>

#include "checks/check.h"

namespace starctl::checks {

struct Lateness {
  Micros computed{};
  Micros usual{};
  Micros others_waited{};
  bool is_late = false;
  bool is_sluggish = false;  // not late for certain, but enough to slow its own pieces
};

// Of the hosts that took part in a built-in collective of three or more.
std::map<DeviceId, Lateness> lateness_of_hosts(const Cluster& cluster);

}  // namespace starctl::checks
