#pragma once

#include "devices/parsing/reading.h"
#include "evidence/gpu_facts.h"

namespace starctl {

std::optional<Reading<GpuReport>> read_rocm_smi(std::string_view text);  // --json

}  // namespace starctl
