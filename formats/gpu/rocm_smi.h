#pragma once

#include "evidence/gpu_facts.h"
#include "formats/reading.h"

namespace starctl {

std::optional<Reading<GpuReport>> read_rocm_smi(std::string_view text);  // --json

}  // namespace starctl
