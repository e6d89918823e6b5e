#pragma once

#include "checks/check.h"

namespace starctl {

// How a port of the plan is to be used, from its plane, its host's profile and the stage's settings.
RailUse rail_use_of(const Cluster& cluster, PortId port);

}  // namespace starctl
