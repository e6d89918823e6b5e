#pragma once

#include <vector>

#include "checks/check.h"

namespace starctl::checks {

struct PlannedPort {
  PortId id;
  const Interface* interface;  // null where the device has no such interface
};

// The planned ports of the hosts and switches that were read. Those with nothing to judge get their finding here:
// a device whose ports are unknown, a host without any, a port that faces a planned device.
std::vector<PlannedPort> planned_ports(const Cluster& cluster, Findings& findings);

}  // namespace starctl::checks
