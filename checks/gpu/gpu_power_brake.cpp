#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_power_brake(const Host& host, const Gpu& gpu) {
  if (!gpu.slowdowns) return report_missing(host, gpu, "slowdowns", true);
  if (gpu.slowdowns->power_brake) return host.on(gpu.address).fail("off", "HW Power Brake Slowdown is active");
  host.on(gpu.address).pass("off");
}

}  // namespace

Check gpu_power_brake() {
  return {{.id = "gpu.power_brake",
           .summary = "no GPU is slowed by the hardware power brake",
           .reads = "The clock event reasons in `nvidia-smi -q -x`.",
           .why = "The chassis applies the brake when it is short of power. The GPU clocks then drop sharply.",
           .remedy = "Check every power supply and its feed, then power-cycle the host.",
           .blames = Blames::gpu},
          each_gpu(judge_gpu_power_brake)};
}

}  // namespace starctl::checks
