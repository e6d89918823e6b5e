#pragma once

#include "devices/host/capture_plan.h"
#include "evidence/system_facts.h"

// These read what the container or pod named by --container can see.
namespace starctl {

void add_container_item(const CapturePlan& plan, std::vector<CaptureItem>& items);
Result<ContainerView> read_container_view(const std::vector<Captured>& items);

}  // namespace starctl
