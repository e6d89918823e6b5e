#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_processes(const Host& host, const Gpu& gpu) {
  if (!gpu.processes) return unreported(host, gpu, "processes", true);
  std::vector<std::string> strays;
  for (const auto& [pid, name] : *gpu.processes) {
    if (!matches_any(name, host.profile.gpu.allowed_processes)) strays.push_back(fmt::format("{} ({})", name, pid));
  }
  host.on(gpu.address).advise(strays.empty(), "no process", strays.empty() ? "no process" : join(strays, ", "));
}

}  // namespace

Check gpu_processes() {
  return {{.id = "gpu.processes",
           .weight = Weight::tuning,
           .summary = "no process but those that the profile allows is using a GPU",
           .reads = "`nvidia-smi -q -x`. The playbooks that run beside jobs leave this out.",
           .why = "What an earlier job left behind holds memory that the next one needs, and spoils every measurement.",
           .remedy = "End the process, or reset the GPU if it will not die.",
           .blames = Blames::gpu},
          each_gpu(judge_gpu_processes)};
}

}  // namespace starctl::checks
