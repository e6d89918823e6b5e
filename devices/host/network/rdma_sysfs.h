#pragma once

#include "devices/host/capture_plan.h"

namespace starctl {

void add_rdma_items(const CapturePlan& plan, std::vector<CaptureItem>& items);

// After the interfaces, whose MTU bounds RoCE's.
void read_rdma_capture(const std::vector<Captured>& items, DeviceFacts& facts);

}  // namespace starctl
