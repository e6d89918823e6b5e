#pragma once

#include "devices/host/capture_plan.h"

// Processors, memory and interrupts.
namespace starctl {

void add_processor_items(std::vector<CaptureItem>& items);
void read_processor_capture(const std::vector<Captured>& items, DeviceFacts& facts);

}  // namespace starctl
