#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_throttling(const Host& host, const Gpu& gpu) {
  if (!gpu.slowdowns) return unreported(host, gpu, "slowdowns", true);
  const auto [hardware, thermal, power_brake, software_thermal] = *gpu.slowdowns;
  if (thermal) return host.on(gpu.address).fail("no slowdown", "hardware thermal slowdown");
  if (hardware && power_brake) return host.on(gpu.address).skip("it is slowed by the power brake; see gpu.power_brake");
  if (hardware) return host.on(gpu.address).fail("no slowdown", "hardware slowdown");
  host.on(gpu.address)
      .advise(!software_thermal, "no slowdown", software_thermal ? "software thermal slowdown" : "no slowdown");
}

}  // namespace

Check gpu_throttling() {
  return {{.id = "gpu.throttling",
           .summary = "no GPU is slowed for heat or by its hardware",
           .reads = "The clock event reasons in `nvidia-smi -q -x`. Idling and the power cap are no faults.",
           .why = "A hardware slowdown halves the clock or worse, and every other rank waits for that one.",
           .remedy = "Check the GPU's airflow or cold plate, the fans, and the inlet's temperature.",
           .blames = Blames::gpu},
          each_gpu(judge_gpu_throttling)};
}

}  // namespace starctl::checks
