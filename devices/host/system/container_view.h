#pragma once

#include "devices/host/capture_plan.h"

// What the container or pod of --container sees.
namespace starctl {

void add_container_item(const CapturePlan& plan, std::vector<CaptureItem>& items);
Result<ContainerView> read_container_view(const std::vector<Captured>& items);

}  // namespace starctl
