#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_processes(const Host& host, const Gpu& gpu) {
  if (!gpu.processes) return report_missing(host, gpu, "processes", true);
  std::vector<std::string> others;
  for (const auto& [pid, name] : *gpu.processes) {
    if (!matches_any(name, host.profile.gpu.allowed_processes)) others.push_back(fmt::format("{} ({})", name, pid));
  }
  host.on(gpu.address).advise(others.empty(), "no process", others.empty() ? "no process" : join(others, ", "));
}

}  // namespace

Check gpu_processes() {
  return {{.id = "gpu.processes",
           .weight = Weight::tuning,
           .summary = "no process is using a GPU, except those that the profile allows",
           .reads = "`nvidia-smi -q -x`. Playbooks that run alongside jobs omit this check.",
           .why = "A process left by an earlier job uses memory that the next job needs, and distorts measurements.",
           .remedy = "Stop the process. Reset the GPU if the process does not exit.",
           .blames = Blames::gpu},
          each_gpu(judge_gpu_processes)};
}

}  // namespace starctl::checks
