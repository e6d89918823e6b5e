#pragma once

#include "devices/parsing/reading.h"
#include "evidence/gpu_facts.h"

namespace starctl {

// `dcgmi diag`, as JSON from DCGM 2 to 4 or as its table.
std::optional<Reading<std::vector<Diagnostic>>> read_dcgmi_diag(std::string_view text);

}  // namespace starctl
