#pragma once

#include "devices/parsing/reading.h"
#include "evidence/gpu_facts.h"

namespace starctl {

std::optional<Reading<GpuMatrix>> read_gpu_topology(std::string_view text);  // nvidia-smi topo -m
std::optional<Reading<GpuMatrix>> read_peer_access(std::string_view text);   // nvidia-smi topo -p2p

}  // namespace starctl
