#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "devices/switches/port_values.h"
#include "evidence/prbs_facts.h"

namespace starctl {

// `mlxlink -m -c --json`. A run that failed may still print sections that look healthy, so its status comes first.
Outcome add_mlxlink(const FactTree& json, LinkPort& port);

std::optional<Reading<PortTable>> read_mlxlink(std::string_view text);

// mlxlink's JSON in test mode; or, from a template's `read`, a line "LANE locked|unlocked ERRORS" for each lane.
Result<std::vector<LaneCount>> read_prbs_output(std::string_view text);

}  // namespace starctl
