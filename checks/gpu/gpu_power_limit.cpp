#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_power_limit(const Host& host, Baseline& baseline) {
  if (gpus_of(host) == nullptr) return;
  const Count wanted = host.profile.gpu.power_limit_watts;
  for (const Gpu& gpu : host.facts.gpus->gpus) {
    if (gpu.power_limit_watts) {
      baseline.add(host, {fmt::format("{} W", *gpu.power_limit_watts),
                          wanted ? Patterns{fmt::format("{} W", *wanted)} : Patterns{}, gpu.address, gpu.model});
    } else {
      unreported(host, gpu, "power limit", wanted.has_value());
    }
  }
}

}  // namespace

Check gpu_power_limit() {
  return {{.id = "gpu.power_limit",
           .weight = Weight::tuning,
           .summary = "every GPU has the profile's power limit, or that of most GPUs of its model",
           .reads = "`nvidia-smi -q -x` or rocm-smi.",
           .why = "A limit left over from a test makes one GPU a straggler under load, and is invisible at idle.",
           .remedy = "Set it with `nvidia-smi -pl WATTS`.",
           .blames = Blames::gpu},
          compared(judge_gpu_power_limit)};
}

}  // namespace starctl::checks
