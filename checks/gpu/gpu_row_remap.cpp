#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_row_remap(const Host& host, const Gpu& gpu) {
  const auto& repairs = gpu.remapped_rows ? gpu.remapped_rows : gpu.retired_pages;
  if (!repairs) return unreported(host, gpu, "memory repairs", gpu.ecc_enabled == true && gpu.mig_enabled != true);
  const Count most = gpu.remapped_rows ? host.profile.gpu.max_remapped_rows : host.profile.gpu.max_retired_pages;
  const std::string count = counted(repairs->count, gpu.remapped_rows ? "remapped row" : "retired page");
  if (repairs->failed) return host.on(gpu.address).fail("no failed repair", "a remapping failed; " + count);
  if (repairs->pending) return host.on(gpu.address).fail("no pending repair", "a repair is pending; " + count);
  host.on(gpu.address).require(!most || repairs->count <= *most, fmt::format("at most {}", most.value_or(0)), count);
}

}  // namespace

Check gpu_row_remap() {
  return {{.id = "gpu.row_remap",
           .summary = "no GPU has a memory repair that is pending or has failed, or too many behind it",
           .reads = "Remapped rows in `nvidia-smi -q -x`; retired pages on GPUs before Ampere.",
           .why = "Until the GPU is reset the bad row stays in use, and after a failure there is no spare for it.",
           .remedy = "Reset the GPU to finish a pending repair. Have it replaced after a failure.",
           .blames = Blames::gpu},
          each_gpu(judge_gpu_row_remap)};
}

}  // namespace starctl::checks
