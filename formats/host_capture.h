#pragma once

#include <vector>

#include "core/capture.h"
#include "evidence/device_facts.h"

namespace starctl {

// Everything that is read from a host, in one request.
const std::vector<CaptureItem>& host_capture_items();

void read_host_capture(const std::vector<Captured>& items, DeviceFacts& facts);

}  // namespace starctl
