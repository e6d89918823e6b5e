#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_mig(const Host& host, Baseline& baseline) {
  if (gpus_of(host) == nullptr) return;
  const auto wanted = host.profile.gpu.mig;
  for (const Gpu& gpu : host.facts.gpus->gpus) {
    if (gpu.mig_enabled)
      baseline.add(host, {on_or_off(*gpu.mig_enabled), wanted ? Patterns{on_or_off(*wanted)} : Patterns{}, gpu.address,
                          gpu.model});
    if (!gpu.mig_enabled) unreported(host, gpu, "MIG mode", false);
  }
}

}  // namespace

Check gpu_mig() {
  return {{.id = "gpu.mig",
           .weight = Weight::tuning,
           .summary = "MIG is set as in the profile, or as on most GPUs of the model",
           .reads = "`nvidia-smi -q -x`.",
           .why = "A GPU that is split into instances has no NVLink, and a training job cannot use it whole.",
           .remedy = "Run `nvidia-smi -mig 0`.",
           .blames = Blames::gpu,
           .profile_key = "gpu.mig"},
          compared(judge_gpu_mig)};
}

}  // namespace starctl::checks
