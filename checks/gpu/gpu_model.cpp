#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_model(const Host& host, Baseline& baseline) {
  if (gpus_of(host) == nullptr) return;
  for (const Gpu& gpu : host.facts.gpus->gpus) {
    if (gpu.model.empty()) unreported(host, gpu, "model", true);
    if (!gpu.model.empty()) baseline.add(host, {gpu.model, host.profile.gpu.model, gpu.address});
  }
}

}  // namespace

Check gpu_model() {
  return {{.id = "gpu.model",
           .weight = Weight::tuning,
           .summary = "every GPU is of the profile's model, or of its siblings'",
           .reads = "The product name from `nvidia-smi -q -x` or rocm-smi.",
           .why = "A spare part of another model has other memory and clocks, and the job runs at its pace.",
           .remedy = "Fit the right model, or give the host its own profile.",
           .blames = Blames::gpu},
          compared(judge_gpu_model)};
}

}  // namespace starctl::checks
