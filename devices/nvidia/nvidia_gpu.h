#pragma once

#include "devices/parsing/outline.h"
#include "evidence/gpu_facts.h"

namespace starctl {

// Reads one GPU's part of `nvidia-smi -q`. Each field is looked up under both its XML names and its text names.
Gpu read_nvidia_gpu(std::string address, Outline fields);

// These read values that are the same in `nvidia-smi -q` and in its CSV.
std::optional<bool> nvidia_flag(std::string_view value);
PcieLink nvidia_pcie_link(Count generation, Count width);
bool is_nvidia_failure(std::string_view value);  // an error that is printed in place of the value

}  // namespace starctl
