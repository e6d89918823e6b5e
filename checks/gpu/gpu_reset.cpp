#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_reset(const Host& host, const Gpu& gpu) {
  if (!gpu.recovery) return report_missing(host, gpu, "reset status", false);
  if (gpu.recovery->empty()) return host.on(gpu.address).pass("no recovery action requested");
  host.on(gpu.address).fail("no recovery action requested", *gpu.recovery);
}

}  // namespace

Check gpu_reset() {
  return {{.id = "gpu.reset",
           .summary = "the driver does not request a reset of any GPU",
           .reads = "The recovery action or reset status in `nvidia-smi -q -x`.",
           .why = "A GPU that needs a reset is listed as usual, but it rejects work or corrupts results.",
           .remedy = "Drain the host, then run `nvidia-smi --gpu-reset` or reboot, as the driver asks.",
           .blames = Blames::gpu},
          each_gpu(judge_gpu_reset)};
}

}  // namespace starctl::checks
