#pragma once

#include "devices/host/capture_plan.h"

namespace starctl {

void add_pci_items(const CapturePlan& plan, std::vector<CaptureItem>& items);
void read_pci_capture(const std::vector<Captured>& items, DeviceFacts& facts);

// Returns the address of the deepest PCI device in a path under /sys/devices, or an empty text if there is none.
std::string pci_address_in(std::string_view path);

}  // namespace starctl
