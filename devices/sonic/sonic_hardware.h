#pragma once

#include "devices/switches/switch_os.h"

namespace starctl {

HardwareReader sonic_hardware();

}  // namespace starctl
