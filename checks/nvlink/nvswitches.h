#pragma once

#include "checks/gpu/gpus.h"

namespace starctl::checks {

// False, after an error or a skip, where the host has no NVSwitches for its own fabric manager to run.
bool manages_nvswitches(const Host& host);

}  // namespace starctl::checks
