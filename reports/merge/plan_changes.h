#pragma once

#include "reports/merge/judged_run.h"

namespace starctl {

// Some checks compare a cable with the plan's speed, MTU, FEC or QoS, and the plan may change between runs. These say
// how a plan asks less of a cable than another does. They are empty if it asks as much, or the check does not care.

std::optional<std::string> shortfall_of_old_plan(const Inventory& old, CableId cable, const Inventory& newest,
                                                 const IdMap& in_newest, std::string_view check);
// For the cables that the finding is about.
std::optional<std::string> shortfall_of_newest_plan(const Inventory& old, const Finding& finding,
                                                    const Inventory& newest, const IdMap& in_newest);

}  // namespace starctl
