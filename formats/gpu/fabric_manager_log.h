#pragma once

#include "evidence/gpu_facts.h"
#include "formats/reading.h"

namespace starctl {

std::optional<Reading<FabricManagerLog>> read_fabric_manager_log(std::string_view text);

}  // namespace starctl
