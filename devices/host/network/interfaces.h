#pragma once

#include "devices/host/capture_plan.h"

namespace starctl {

void add_interface_items(std::vector<CaptureItem>& items);
Result<std::vector<Interface>> read_interfaces(const std::vector<Captured>& items);

// The content of /sys/class/net/X/speed; empty for the kernel's several ways of saying "unknown".
std::optional<Speed> parse_sysfs_speed(std::string_view text);

}  // namespace starctl
