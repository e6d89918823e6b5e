#pragma once

#include "devices/host/capture_plan.h"
#include "evidence/network_facts.h"

namespace starctl {

void add_interface_items(std::vector<CaptureItem>& items);
Result<std::vector<Interface>> read_interfaces(const std::vector<Captured>& items);

// Parses /sys/class/net/X/speed. Returns nothing for each of the values that the kernel uses for "unknown".
std::optional<Speed> parse_sysfs_speed(std::string_view text);

}  // namespace starctl
