#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_temperature(const Host& host, const Gpu& gpu) {
  if (!gpu.temperature) return unreported(host, gpu, "temperature", true);
  const auto core = host.profile.gpu.max_temperature;
  const auto memory = host.profile.gpu.max_memory_temperature;
  const GpuVendor* vendor = find_gpu_vendor(gpu.vendor);
  if (core && *gpu.temperature > *core && vendor != nullptr && vendor->may_report_hot_spot) {
    // It may be the hottest spot's, which runs well above an edge's.
    host.on(gpu.address).warn("at most " + to_string(*core), to_string(*gpu.temperature));
  } else if (core && *gpu.temperature > *core) {
    host.on(gpu.address).mistuned("at most " + to_string(*core), to_string(*gpu.temperature));
  } else if (memory && gpu.memory_temperature && *gpu.memory_temperature > *memory) {
    host.on(gpu.address)
        .mistuned("memory at most " + to_string(*memory), "memory at " + to_string(*gpu.memory_temperature));
  } else {
    host.on(gpu.address).pass("within the limits");
  }
}

}  // namespace

Check gpu_temperature() {
  return {{.id = "gpu.temperature",
           .summary = "every GPU and its memory are within the profile's temperatures",
           .reads = "`nvidia-smi -q -x` or rocm-smi.",
           .why = "A GPU that is near its limit will slow itself as soon as the load or the room's temperature rises.",
           .remedy = "Check the GPU's airflow or cold plate, the fans, and the inlet's temperature.",
           .blames = Blames::gpu},
          each_gpu(judge_gpu_temperature)};
}

}  // namespace starctl::checks
