#pragma once

#include "devices/host/gpu_vendor.h"
#include "evidence/gpu_facts.h"

namespace starctl {

// Reads the GPUs with their vendor's reader. Call it after the PCI bus is read: the bus shows whether a host lacks
// GPUs or only their tools.
void read_gpu_capture(const std::vector<Captured>& items, DeviceFacts& facts, GpuVendors vendors = gpu_vendors());

// For a vendor's reader: whether the item that runs `tool` got an answer. The item has the tool's name.
Result<GpuResponse> gpu_tool_response(const std::vector<Captured>& items, std::string_view tool);

// Returns the items that ask every vendor whether a process uses the host's GPUs.
std::vector<CaptureItem> gpu_process_items(GpuVendors vendors = gpu_vendors());

// Returns nothing if the GPUs are idle. The error's kind is job_running if a process uses them. Any other kind means
// that it could not be determined.
std::optional<Error> find_gpu_process(const std::vector<Captured>& items, GpuVendors vendors = gpu_vendors());

}  // namespace starctl
