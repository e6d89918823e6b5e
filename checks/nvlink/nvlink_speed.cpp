#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvlink_speed(const Host& host) {
  if (!has_gpu_platform(host) || !host.has(host.facts.nvlinks)) return;
  std::map<std::string, Speed> fastest;
  for (const GpuLinks& gpu : *host.facts.nvlinks) {
    for (const auto& [link, speed] : gpu.active) fastest[gpu.model] = std::max(fastest[gpu.model], speed);
  }
  if (fastest.empty()) host.on().skip("no NVLink is up");
  const auto in_bytes = [](Speed speed) { return decimal(static_cast<double>(speed.megabits) / 8000, 3) + " GB/s"; };
  for (const GpuLinks& gpu : *host.facts.nvlinks) {
    if (gpu.active.empty()) continue;
    const auto [link, speed] = *std::ranges::min_element(gpu.active, {}, [](const auto& each) { return each.second; });
    const Speed wanted = std::max(fastest[gpu.model], host.profile.nvlink.speed.value_or(Speed{}));
    const std::string observed =
        speed >= wanted ? in_bytes(speed) : fmt::format("link {} at {}", link, in_bytes(speed));
    host.on(gpu_at(host, gpu.index)).require(speed >= wanted, in_bytes(wanted), observed);
  }
}

}  // namespace

Check nvlink_speed() {
  return {{.id = "nvlink.speed",
           .summary = "every active NVLink reaches the profile's speed, and is as fast as the host's other NVLinks",
           .reads = "`nvidia-smi nvlink -s`.",
           .why = "NCCL spreads traffic over all of a GPU's links, so one slow link limits them all.",
           .remedy = "Reset the GPUs and restart the fabric manager. Replace the baseboard if the link stays slow.",
           .blames = Blames::gpu},
          each_host(judge_nvlink_speed)};
}

}  // namespace starctl::checks
