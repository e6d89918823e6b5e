#pragma once

#include "checks/baseline.h"
#include "devices/host/gpu_vendor.h"

namespace starctl::checks {

// Null, after an error or a skip, where the host's GPUs are unknown or it has none.
const std::vector<Gpu>* gpus_of(const Host& host);
Judgement<Cluster> each_gpu(void (*judge)(const Host&, const Gpu&));

// For a value that the tool left out: a skip where the GPU may well lack it, and otherwise an error.
void unreported(const Host& host, const Gpu& gpu, std::string_view what, bool should_have_it);

// False, after an error or a skip, where starctl cannot read the links and services around the host's GPUs.
bool has_gpu_platform(const Host& host);

// The PCI address of nvidia-smi's GPU of that number, where it is known.
std::string gpu_at(const Host& host, std::size_t index);

}  // namespace starctl::checks
