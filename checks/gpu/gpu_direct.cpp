#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

bool kernel_has_dma_buf(std::string_view release) {
  const auto parts = split(release, '.');
  const int minor = parts.size() > 1 ? parse_number<int>(parts[1]).value_or(0) : 0;
  return std::pair(parse_number<int>(parts[0]).value_or(0), minor) >= std::pair(5, 12);
}

void judge_gpu_direct(const Host& host) {
  const DeviceFacts& facts = host.facts;
  if (host.profile.gpu.direct != true) return host.on().skip("the profile does not require it");
  if (!has_gpu_platform(host) || !has_rdma_adapter(host)) return;
  if (!host.has(facts.gpu_direct) || !host.has(facts.kernel_release)) return;
  if (facts.gpu_direct->peer_memory) return host.on().pass("through nvidia-peermem");
  if (facts.gpu_direct->open_driver && kernel_has_dma_buf(*facts.kernel_release))
    return host.on().pass("through dma-buf");
  host.on().mistuned("nvidia-peermem or dma-buf", "neither is available");
}

}  // namespace

Check gpu_direct() {
  return {{.id = "gpu.direct",
           .weight = Weight::tuning,
           .summary = "GPUDirect RDMA is available, through nvidia-peermem or dma-buf",
           .reads = "/sys/module/nvidia_peermem, /sys/kernel/mm/memory_peers, the driver licence and kernel release.",
           .why = "Without it, NCCL copies every buffer through host memory, and reports that only in its debug log.",
           .remedy = "Load nvidia-peermem, or use NVIDIA's open kernel modules on Linux 5.12 or later.",
           .profile_key = "gpu.direct"},
          each_host(judge_gpu_direct)};
}

}  // namespace starctl::checks
