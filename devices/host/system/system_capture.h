#pragma once

#include "devices/host/capture_plan.h"
#include "evidence/record.h"
#include "evidence/system_facts.h"

// The kernel, limits, the clock, filesystems and the container.
namespace starctl {

constexpr const char* kClockItem = "clock";

void add_system_items(const CapturePlan& plan, std::vector<CaptureItem>& items);
void read_system_capture(const Capture& capture, DeviceFacts& facts);

}  // namespace starctl
