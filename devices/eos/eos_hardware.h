#pragma once

#include "devices/switches/switch_os.h"

namespace starctl {

std::vector<std::string> eos_hardware_commands();
HardwareReader eos_hardware();

}  // namespace starctl
