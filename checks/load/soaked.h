#pragma once

#include <functional>

#include "checks/load/load_views.h"
#include "checks/load/loaded.h"

namespace starctl::checks {

// Judges each host that the soak ran on. Others get a skip or an error.
void each_soaked_host(const SoakView& cluster, Findings& findings,
                      const std::function<void(DeviceId, const SoakFacts&)>& judge);

}  // namespace starctl::checks
