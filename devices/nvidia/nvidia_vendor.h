#pragma once

#include "devices/host/gpu_vendor.h"

namespace starctl {

GpuVendor nvidia_gpu_vendor();

// Returns the shell command that sets persistence mode on one GPU, or on all if `gpu` is empty.
std::string nvidia_persistence_command(const std::string& gpu, bool on);

}  // namespace starctl
