#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_power_brake(const Host& host, const Gpu& gpu) {
  if (!gpu.slowdowns) return unreported(host, gpu, "slowdowns", true);
  host.on(gpu.address)
      .require(!gpu.slowdowns->power_brake, "off",
               gpu.slowdowns->power_brake ? "HW Power Brake Slowdown is active" : "off");
}

}  // namespace

Check gpu_power_brake() {
  return {
      {.id = "gpu.power_brake",
       .summary = "no GPU has its power brake on",
       .reads = "The clock event reasons in `nvidia-smi -q -x`.",
       .why =
           "The chassis pulls the brake when it is short of power, and the GPUs then run at a fraction of their clock.",
       .remedy = "Check every power supply and its feed, then power-cycle the host.",
       .blames = Blames::gpu},
      each_gpu(judge_gpu_power_brake)};
}

}  // namespace starctl::checks
