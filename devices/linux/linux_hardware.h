#pragma once

#include "devices/switches/switch_os.h"

namespace starctl {

HardwareReader linux_hardware();

}  // namespace starctl
