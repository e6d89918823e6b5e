#pragma once

#include <vector>

#include "devices/host/capture_plan.h"
#include "evidence/record.h"

namespace starctl {

// Everything that is read from a host, in one request.
std::vector<CaptureItem> host_capture_items(const CapturePlan& plan);

void read_host_capture(const Capture& capture, DeviceFacts& facts);

}  // namespace starctl
