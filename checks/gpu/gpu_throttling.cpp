#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_throttling(const Host& host, const Gpu& gpu) {
  if (!gpu.slowdowns) return report_missing(host, gpu, "slowdowns", true);
  const auto [hardware, thermal, power_brake, software_thermal] = *gpu.slowdowns;
  if (thermal) return host.on(gpu.address).fail("no slowdown", "hardware thermal slowdown");
  if (hardware && power_brake) return host.on(gpu.address).skip("it is slowed by the power brake; see gpu.power_brake");
  if (hardware) return host.on(gpu.address).fail("no slowdown", "hardware slowdown");
  if (software_thermal) return host.on(gpu.address).warn("no slowdown", "software thermal slowdown");
  host.on(gpu.address).pass("no slowdown");
}

}  // namespace

Check gpu_throttling() {
  return {{.id = "gpu.throttling",
           .summary = "no GPU reports a thermal slowdown or a hardware slowdown",
           .reads = "The clock event reasons in `nvidia-smi -q -x`. Idle and power cap reasons are ignored.",
           .why = "A hardware slowdown cuts the clock by half or more, and all other ranks wait for that GPU.",
           .remedy = "Check the GPU's airflow or cold plate, the fans, and the inlet temperature.",
           .blames = Blames::gpu},
          each_gpu(judge_gpu_throttling)};
}

}  // namespace starctl::checks
