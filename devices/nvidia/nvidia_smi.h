#pragma once

#include "devices/parsing/reading.h"
#include "evidence/gpu_facts.h"

namespace starctl {

std::optional<Reading<GpuReport>> read_nvidia_smi_xml(std::string_view text);    // -q -x
std::optional<Reading<GpuReport>> read_nvidia_smi_query(std::string_view text);  // -q

// What nvidia-smi prints in place of a report when a GPU or the driver does not answer.
std::optional<Reading<GpuResponse>> read_nvidia_smi_complaint(std::string_view text);

// These read values that are the same in `nvidia-smi -q` and in its CSV.
std::optional<bool> nvidia_flag(std::string_view value);
PcieLink nvidia_pcie_link(Count generation, Count width);
bool is_nvidia_failure(std::string_view value);  // an error that is printed in place of the value

// The table that nvidia-smi prints when it is given no arguments.
std::optional<Reading<GpuReport>> read_nvidia_smi_summary(std::string_view text);

}  // namespace starctl
