#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_reset(const Host& host, const Gpu& gpu) {
  if (!gpu.recovery) return unreported(host, gpu, "need of a reset", false);
  host.on(gpu.address)
      .require(gpu.recovery->empty(), "no recovery action",
               gpu.recovery->empty() ? "none is asked for" : *gpu.recovery);
}

}  // namespace

Check gpu_reset() {
  return {{.id = "gpu.reset",
           .summary = "the driver asks for no GPU to be reset",
           .reads = "The recovery action or reset status in `nvidia-smi -q -x`.",
           .why = "A GPU in this state is listed as usual, and refuses or corrupts work.",
           .remedy = "Drain the host, then run `nvidia-smi --gpu-reset` or reboot, as the driver asks.",
           .blames = Blames::gpu},
          each_gpu(judge_gpu_reset)};
}

}  // namespace starctl::checks
