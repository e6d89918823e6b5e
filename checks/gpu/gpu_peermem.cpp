#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_peermem(const Host& host) {
  if (host.facts.gpus && host.facts.gpus->gpus.empty()) return host.on().skip("no GPU");
  warn_of_recent(host, KernelEventKind::peer_memory, "no error of nvidia-peermem");
}

}  // namespace

Check gpu_peermem() {
  return {{.id = "gpu.peermem",
           .summary = "nvidia-peermem has logged no recent error",
           .reads = "`dmesg`.",
           .why = "These follow a job that was killed with memory still registered. Many of them go with a driver that "
                  "leaks or hangs.",
           .remedy = "Update the GPU driver if they go on between jobs."},
          each_host(judge_gpu_peermem)};
}

}  // namespace starctl::checks
