#pragma once

#include "checks/host.h"

namespace starctl::checks {

// Calls `judge` for each host that runs the container of --container.
Judgement<Cluster> each_container(void (*judge)(const Host&, const ContainerView&));

}  // namespace starctl::checks
