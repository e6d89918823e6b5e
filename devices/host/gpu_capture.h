#pragma once

#include "devices/host/capture_plan.h"

namespace starctl {

void add_gpu_items(const CapturePlan& plan, std::vector<CaptureItem>& items);

// After the PCI bus, which tells a host without GPUs from one without the tools.
void read_gpu_capture(const std::vector<Captured>& items, DeviceFacts& facts);

}  // namespace starctl
