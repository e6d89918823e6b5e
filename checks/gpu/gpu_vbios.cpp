#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_vbios(const Host& host, Baseline& baseline) {
  if (gpus_of(host) == nullptr) return;
  for (const Gpu& gpu : host.facts.gpus->gpus) {
    if (gpu.vbios.empty()) unreported(host, gpu, "VBIOS", true);
    if (!gpu.vbios.empty()) baseline.add(host, {gpu.vbios, host.profile.gpu.vbios, gpu.address, gpu.model});
  }
}

}  // namespace

Check gpu_vbios() {
  return {{.id = "gpu.vbios",
           .weight = Weight::tuning,
           .summary = "every GPU has the profile's VBIOS, or that of most GPUs of its model",
           .reads = "`nvidia-smi -q -x` or rocm-smi.",
           .why = "The VBIOS holds the power and clock tables, and a replaced baseboard often arrives with another.",
           .remedy = "Flash the baseboard with the fleet's firmware bundle.",
           .blames = Blames::gpu},
          compared(judge_gpu_vbios)};
}

}  // namespace starctl::checks
