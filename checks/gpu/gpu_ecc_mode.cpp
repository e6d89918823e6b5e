#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_ecc_mode(const Host& host, const Gpu& gpu) {
  const auto wanted = host.profile.gpu.ecc;
  if (!wanted) return host.on(gpu.address).skip("the profile allows any value");
  if (!gpu.ecc_enabled) return report_missing(host, gpu, "ECC mode", is_baseboard_gpu(gpu.model));
  host.on(gpu.address).tune(gpu.ecc_enabled == wanted, on_or_off(*wanted), on_or_off(*gpu.ecc_enabled));
}

}  // namespace

Check gpu_ecc_mode() {
  return {{.id = "gpu.ecc_mode",
           .weight = Weight::tuning,
           .summary = "every GPU has the ECC mode that the profile requires (on by default)",
           .reads = "`nvidia-smi -q -x`.",
           .why = "Without ECC, a flipped bit can corrupt the model's weights without any error.",
           .remedy = "Run `nvidia-smi -e 1`, and reboot.",
           .blames = Blames::gpu,
           .profile_key = "gpu.ecc"},
          each_gpu(judge_gpu_ecc_mode)};
}

}  // namespace starctl::checks
