#pragma once

#include "devices/parsing/outline.h"
#include "evidence/gpu_facts.h"

namespace starctl {

// One GPU's part of `nvidia-smi -q`. Each field is looked for under its XML names and its text names.
Gpu read_nvidia_gpu(std::string address, Outline fields);

}  // namespace starctl
