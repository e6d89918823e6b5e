#pragma once

#include "core/capture.h"
#include "evidence/device_facts.h"

// The sysfs items of host_capture_items().
namespace starctl {

Result<std::vector<Interface>> read_interfaces(const std::vector<Captured>& items);
Result<std::vector<PciDevice>> read_pci_devices(const std::vector<Captured>& items);
std::map<std::string, std::string> read_pci_slots(const std::vector<Captured>& items);

// The content of /sys/class/net/X/speed; empty for the kernel's several ways of saying "unknown".
std::optional<Speed> parse_sysfs_speed(std::string_view text);

}  // namespace starctl
