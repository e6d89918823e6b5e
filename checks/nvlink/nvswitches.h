#pragma once

#include "checks/gpu/gpus.h"

namespace starctl::checks {

// Reports an error where `nvidia-smi nvlink` left out some of the GPUs.
void expect_every_gpu(const Host& host, const std::vector<GpuLinks>& listed_gpus);

// False, after reporting an error or a skip, if the host has no NVSwitches for its own fabric manager to manage.
bool manages_nvswitches(const Host& host);

}  // namespace starctl::checks
