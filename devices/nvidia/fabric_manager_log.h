#pragma once

#include "devices/parsing/reading.h"
#include "evidence/gpu_facts.h"

namespace starctl {

std::optional<Reading<FabricManagerLog>> read_fabric_manager_log(std::string_view text);

// Returns the lines where the time goes backwards, as it does when another host's log follows. A restart in that host's
// log must not clear the errors before it.
std::vector<const char*> later_fabric_manager_logs(std::string_view text);

}  // namespace starctl
