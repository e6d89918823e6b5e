#pragma once

#include <string_view>

#include "core/capture.h"
#include "evidence/device_facts.h"

// Switches whose ports are Linux interfaces: plain Linux, Cumulus and SONiC.
namespace starctl {

constexpr const char* kSwitchPortsItem = "switch.ports";

// One line for a shell, which needs no root. Its output is the item above.
std::string_view linux_switch_command();

void read_linux_switch(const std::vector<Captured>& items, Os os, DeviceFacts& facts);

}  // namespace starctl
