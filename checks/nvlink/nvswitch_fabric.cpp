#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvswitch_fabric(const Host& host, const Gpu& gpu) {
  const bool must_join = host.facts.pci && host.facts.pci->count(PciKind::nvswitch) > 0 && contains(gpu.model, " H");
  if (!gpu.fabric) return report_missing(host, gpu, "fabric state", must_join);
  if (gpu.fabric->join == FabricJoin::degraded)
    return host.on(gpu.address).warn("a healthy fabric", gpu.fabric->message);
  host.on(gpu.address).require(gpu.fabric->join == FabricJoin::joined, "Completed, Success", gpu.fabric->message);
}

}  // namespace

Check nvswitch_fabric() {
  return {{.id = "nvswitch.fabric",
           .summary = "every GPU has joined the NVLink fabric",
           .reads = "The fabric state, status and health in `nvidia-smi -q -x` (Hopper and later).",
           .why = "A GPU that has not registered with the fabric manager looks healthy, but CUDA cannot use it.",
           .remedy = "Stop the fabric manager, reset the GPUs and start it again. Or power-cycle the host.",
           .blames = Blames::gpu},
          each_gpu(judge_nvswitch_fabric)};
}

}  // namespace starctl::checks
