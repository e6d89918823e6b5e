#include "devices/amd/amd_vendor.h"
#include "devices/nvidia/nvidia_vendor.h"

namespace starctl {

GpuVendors gpu_vendors() {
  static const std::vector<GpuVendor> vendors = {
      nvidia_gpu_vendor(),
      amd_gpu_vendor(),
  };
  return vendors;
}

}  // namespace starctl
