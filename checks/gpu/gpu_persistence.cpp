#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_persistence(const Host& host, const Gpu& gpu) {
  const auto wanted = host.profile.gpu.persistence;
  if (!wanted) return host.on(gpu.address).skip("the profile allows any");
  if (!gpu.persistent) return unreported(host, gpu, "persistence mode", true);
  host.on(gpu.address).tune(gpu.persistent == wanted, on_or_off(*wanted), on_or_off(*gpu.persistent));
}

}  // namespace

Check gpu_persistence() {
  return {{.id = "gpu.persistence",
           .weight = Weight::tuning,
           .summary = "persistence mode is on",
           .reads = "`nvidia-smi -q -x`.",
           .why = "Without it the driver lets go of an idle GPU, so each job waits for it to start and settings are "
                  "lost between jobs.",
           .remedy = "Enable nvidia-persistenced.",
           .blames = Blames::gpu,
           .profile_key = "gpu.persistence"},
          each_gpu(judge_gpu_persistence)};
}

}  // namespace starctl::checks
