#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

bool kernel_has_dma_buf(std::string_view release) {
  const auto parts = split(release, '.');
  const auto version = std::pair(parse_number<int>(parts[0]).value_or(0),
                                 parts.size() > 1 ? parse_number<int>(parts[1]).value_or(0) : 0);
  return version >= std::pair(5, 12);
}

void judge_gpu_direct(const Host& host) {
  const DeviceFacts& facts = host.facts;
  if (host.profile.gpu.direct != true) return host.on().skip("the profile does not ask for it");
  if (!has_gpu_platform(host) || !host.has(facts.rdma)) return;
  if (facts.rdma->empty()) return host.on().skip("no RDMA adapter");
  if (!host.has(facts.gpu_direct) || !host.has(facts.kernel_release)) return;
  if (facts.gpu_direct->peer_memory) return host.on().pass("through nvidia-peermem");
  if (facts.gpu_direct->open_driver && kernel_has_dma_buf(*facts.kernel_release))
    return host.on().pass("through dma-buf");
  host.on().mistuned("nvidia-peermem or dma-buf", "neither");
}

}  // namespace

Check gpu_direct() {
  return {
      {.id = "gpu.direct",
       .weight = Weight::tuning,
       .summary = "RDMA adapters can reach GPU memory, through nvidia-peermem or dma-buf",
       .reads =
           "/sys/module/nvidia_peermem, /sys/kernel/mm/memory_peers, the driver's licence and the kernel's release.",
       .why = "Without either, NCCL copies every buffer through host memory, and says so only in its debug log.",
       .remedy = "Load nvidia-peermem, or use NVIDIA's open kernel modules on Linux 5.12 or later.",
       .profile_key = "gpu.direct"},
      each_host(judge_gpu_direct)};
}

}  // namespace starctl::checks
