#pragma once

#include "checks/check.h"

namespace starctl::checks {

struct PlannedPort {
  PortId id;
  const Interface* interface;  // null where the device has no such interface
};

// The planned ports of the hosts and switches that were read. Reports a skip or an error for a device whose ports are
// unknown, a device without planned ports, and a port that is cabled to a planned device.
std::vector<PlannedPort> planned_ports(const Cluster& cluster, Findings& findings);

}  // namespace starctl::checks
