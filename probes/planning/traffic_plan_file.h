#pragma once

#include "probes/planning/traffic_plan.h"

namespace starctl {

// Reads the JSON of `plan ranks` or `plan paths`, or a hostfile. Every host and port in it must be in the inventory.
Result<TrafficPlan> read_traffic_plan(const std::string& file, std::string_view bytes, const Inventory& inventory);

}  // namespace starctl
