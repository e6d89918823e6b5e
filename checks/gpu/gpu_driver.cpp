#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_driver(const Host& host, Baseline& baseline) {
  const auto* gpus = gpus_of(host);
  if (gpus == nullptr) return;
  if (host.facts.gpus->driver.empty()) return unreported(host, gpus->front(), "driver's version", true);
  baseline.add(host,
               {host.facts.gpus->driver, host.profile.gpu.driver, "", fmt::to_string(index_of(gpus->front().vendor))});
}

}  // namespace

Check gpu_driver() {
  return {{.id = "gpu.driver",
           .weight = Weight::tuning,
           .summary = "the GPU driver's version is the profile's, or that of the host's siblings",
           .reads = "`nvidia-smi -q -x` or rocm-smi.",
           .why = "Ranks on different drivers meet different bugs, and a container that needs a newer one fails on the "
                  "odd host alone.",
           .remedy = "Install the fleet's driver, and reboot."},
          compared(judge_gpu_driver)};
}

}  // namespace starctl::checks
