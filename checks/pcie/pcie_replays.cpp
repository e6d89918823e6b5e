#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_pcie_replays(const Host& host, const Gpu& gpu) {
  const Count most = host.profile.pcie.max_replays;
  if (!gpu.replays) return unreported(host, gpu, "replays", false);
  const bool few = !most || *gpu.replays <= *most;
  host.on(gpu.address)
      .advise(few, fmt::format("at most {}", most.value_or(0)), few ? "few replays" : counted(*gpu.replays, "replay"));
}

}  // namespace

Check pcie_replays() {
  return {{.id = "pcie.replays",
           .summary = "no GPU has had to replay many PCIe packets",
           .reads = "The replay counter of `nvidia-smi -q`, or of rocm-smi.",
           .why = "Some replays come with training the link. Thousands mean a poor signal, and cost bandwidth.",
           .remedy = "Reseat the GPU or its baseboard, and check the retimers' firmware.",
           .blames = Blames::gpu},
          each_gpu(judge_pcie_replays)};
}

}  // namespace starctl::checks
