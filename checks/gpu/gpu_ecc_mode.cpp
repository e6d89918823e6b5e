#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_ecc_mode(const Host& host, const Gpu& gpu) {
  const auto wanted = host.profile.gpu.ecc;
  if (!wanted) return host.on(gpu.address).skip("the profile allows any");
  if (!gpu.ecc_enabled) return unreported(host, gpu, "ECC mode", is_baseboard_gpu(gpu.model));
  host.on(gpu.address).tune(gpu.ecc_enabled == wanted, on_or_off(*wanted), on_or_off(*gpu.ecc_enabled));
}

}  // namespace

Check gpu_ecc_mode() {
  return {{.id = "gpu.ecc_mode",
           .weight = Weight::tuning,
           .summary = "ECC is on",
           .reads = "`nvidia-smi -q -x`.",
           .why = "Without ECC a flipped bit goes into the model's weights unnoticed.",
           .remedy = "Run `nvidia-smi -e 1`, and reboot.",
           .blames = Blames::gpu,
           .profile_key = "gpu.ecc"},
          each_gpu(judge_gpu_ecc_mode)};
}

}  // namespace starctl::checks
