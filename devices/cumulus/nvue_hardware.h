#pragma once

#include "devices/switches/switch_os.h"

namespace starctl {

// The paths below /nvue_v1 that describe the switch itself. Over SSH, `nv show` prints the same JSON.
std::vector<std::string> nvue_hardware_resources();
HardwareReader nvue_hardware();

}  // namespace starctl
