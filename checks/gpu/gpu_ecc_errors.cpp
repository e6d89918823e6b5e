#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_ecc_errors(const Host& host, const Gpu& gpu) {
  if (!gpu.ecc) return unreported(host, gpu, "ECC errors", gpu.ecc_enabled == true && gpu.mig_enabled != true);
  const auto& limits = host.profile.gpu;
  auto subject = host.on(gpu.address);
  if (gpu.ecc->uncorrected > 0) {
    std::move(subject).fail("no uncorrected error",
                            counted(gpu.ecc->uncorrected, "uncorrected error") + " since the driver loaded");
  } else if (gpu.ecc->sram_threshold_exceeded ||
             gpu.ecc->sram_uncorrected_ever > limits.max_sram_uncorrected.value_or(UINT64_MAX)) {
    std::move(subject).fail("SRAM errors under the threshold",
                            counted(gpu.ecc->sram_uncorrected_ever, "uncorrected SRAM error") + " in its life");
  } else if (gpu.ecc->corrected > limits.max_corrected_ecc.value_or(UINT64_MAX)) {
    std::move(subject).warn(fmt::format("at most {}", limits.max_corrected_ecc.value_or(0)),
                            counted(gpu.ecc->corrected, "corrected error"));
  } else {
    std::move(subject).pass("no uncorrected error");
  }
}

}  // namespace

Check gpu_ecc_errors() {
  return {
      {.id = "gpu.ecc_errors",
       .summary = "no GPU has had an uncorrected memory error since its driver loaded, or too many in its SRAM ever",
       .reads = "`nvidia-smi -q -x`; for AMD, ras/*_err_count under /sys/bus/pci/devices.",
       .why = "An uncorrected error ends the job. A row of DRAM can be remapped afterwards; SRAM cannot be.",
       .remedy = "Reset the GPU. Have it replaced if its SRAM is over the limit, or errors return.",
       .blames = Blames::gpu},
      each_gpu(judge_gpu_ecc_errors)};
}

}  // namespace starctl::checks
