#pragma once

#include "devices/host/gpu_vendor.h"

namespace starctl {

GpuVendor amd_gpu_vendor();

}  // namespace starctl
