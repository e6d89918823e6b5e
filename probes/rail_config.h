#pragma once

#include "checks/check.h"

namespace starctl {

// A port's settings for RDMA tests, from its plane, its host's profile and what was read from the host.
RailConfig rail_config_of(const Cluster& cluster, PortId port);

}  // namespace starctl
