#pragma once

#include "devices/parsing/reading.h"
#include "evidence/gpu_facts.h"

namespace starctl {

std::optional<Reading<FabricManagerLog>> read_fabric_manager_log(std::string_view text);

// Where the time goes back, as when another host's log follows. That host's restart must clear no error before it.
std::vector<const char*> later_fabric_manager_logs(std::string_view text);

}  // namespace starctl
