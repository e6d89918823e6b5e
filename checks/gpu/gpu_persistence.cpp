#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_persistence(const Host& host, const Gpu& gpu) {
  const auto wanted = host.profile.gpu.persistence;
  if (!wanted) return host.on(gpu.address).skip("the profile allows any value");
  if (!gpu.persistent) return report_missing(host, gpu, "persistence mode", true);
  host.on(gpu.address).tune(gpu.persistent == wanted, on_or_off(*wanted), on_or_off(*gpu.persistent));
}

}  // namespace

Check gpu_persistence() {
  return {{.id = "gpu.persistence",
           .weight = Weight::tuning,
           .summary = "every GPU has the persistence mode that the profile requires (on by default)",
           .reads = "`nvidia-smi -q -x`.",
           .why = "Without it, the driver releases an idle GPU. Each job then starts slowly, and settings are lost.",
           .remedy = "Enable nvidia-persistenced.",
           .blames = Blames::gpu,
           .profile_key = "gpu.persistence"},
          each_gpu(judge_gpu_persistence)};
}

}  // namespace starctl::checks
