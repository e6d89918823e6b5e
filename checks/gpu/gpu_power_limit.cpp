#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_power_limit(const Host& host, Baseline& baseline) {
  const Count wanted = host.profile.gpu.power_limit_watts;
  const Patterns pinned = wanted ? Patterns{fmt::format("{} W", *wanted)} : Patterns{};
  for (const Gpu& gpu : gpus_of(host)) {
    const Count watts = gpu.power_limit_watts;
    if (watts) baseline.add(host, {fmt::format("{} W", *watts), pinned, gpu.address, gpu.model});
    if (!watts) report_missing(host, gpu, "power limit", wanted.has_value());
  }
}

}  // namespace

Check gpu_power_limit() {
  return {{.id = "gpu.power_limit",
           .weight = Weight::tuning,
           .summary = "every GPU's power limit matches the profile, or else most GPUs of its model",
           .reads = "`nvidia-smi -q -x` or rocm-smi.",
           .why = "A lower limit makes one GPU a straggler under load, and has no visible effect when idle.",
           .remedy = "Set the limit with `nvidia-smi -pl WATTS`.",
           .blames = Blames::gpu},
          compared(judge_gpu_power_limit)};
}

}  // namespace starctl::checks
