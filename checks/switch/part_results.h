#pragma once

#include "checks/link/links_view.h"
#include "evidence/switch_hardware.h"

namespace starctl::checks {

// Judges one kind of part on each switch. A switch that was not read gets no finding here: other checks report it.
Judgement<LinksView> each_switch_part(SwitchParts SwitchHardware::*kind, std::string_view singular,
                                      std::string_view plural);

}  // namespace starctl::checks
