#pragma once

#include <vector>

#include "devices/parsing/reading.h"
#include "evidence/gpu_facts.h"

namespace starctl {

// `nvidia-smi --query-gpu` or `--query-remapped-rows` with `--format=csv`, with any choice of fields.
std::optional<Reading<GpuReport>> read_nvidia_smi_csv(std::string_view text);

// Where the second and later tables start, if several follow each other.
std::vector<const char*> later_nvidia_csv_tables(std::string_view text);

}  // namespace starctl
