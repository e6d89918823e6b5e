#pragma once

#include "devices/parsing/reading.h"
#include "evidence/gpu_facts.h"

namespace starctl {

// The table that nvidia-smi prints when it is given no arguments.
std::optional<Reading<GpuReport>> read_nvidia_smi_summary(std::string_view text);

}  // namespace starctl
