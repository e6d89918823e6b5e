#pragma once

#include "probes/planning/traffic_plan.h"

namespace starctl {

// The JSON of `plan ranks` or `plan paths`, or a hostfile. Every name in it must be the inventory's.
Result<TrafficPlan> read_traffic_plan(const std::string& file, std::string_view bytes, const Inventory& inventory);

}  // namespace starctl
