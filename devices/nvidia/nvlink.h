#pragma once

#include "devices/parsing/reading.h"
#include "evidence/gpu_facts.h"

namespace starctl {

std::optional<Reading<std::vector<GpuLinks>>> read_nvlink_status(std::string_view text);  // nvidia-smi nvlink -s
std::optional<Reading<std::vector<GpuLinks>>> read_nvlink_errors(std::string_view text);  // nvidia-smi nvlink -e

}  // namespace starctl
