#include "checks/gpu/gpus.h"

namespace starctl::checks {

const std::vector<Gpu>& gpus_of(const Host& host) {
  if (host.has(host.facts.gpus)) host.skip_if(host.facts.gpus->gpus.empty(), "no GPU");
  return host.facts.gpus.or_empty().gpus;
}

Judgement<Cluster> each_gpu(void (*judge)(const Host&, const Gpu&)) {
  return each_host([judge](const Host& host) {
    for (const Gpu& gpu : gpus_of(host)) judge(host, gpu);
  });
}

void report_missing(const Host& host, const Gpu& gpu, std::string_view what, bool should_have_it) {
  const std::string absence = fmt::format("the GPU does not report its {}", what);
  const GpuVendor* vendor = find_gpu_vendor(gpu.vendor);
  if (should_have_it && vendor != nullptr && vendor->reports_every_field && !host.is_pasted())
    return host.on(gpu.address).error({absence, "Run `nvidia-smi -q`. Reset the GPU if it shows errors for values."});
  host.on(gpu.address).skip(absence);
}

bool has_gpu_platform(const Host& host) {
  if (host.is_pasted() && !host.facts.gpus) return true;
  if (gpus_of(host).empty()) return false;
  const auto platform = gpu_capability(host.facts, &GpuVendor::platform);
  if (!platform) host.on().skip(platform.error().message);
  return static_cast<bool>(platform);
}

std::string gpu_at(const Host& host, std::size_t index) {
  const auto& report = host.facts.gpus;
  const bool known = report && report->gpus.size() == report->attached && index < report->attached;
  return known ? report->gpus[index].address : fmt::format("GPU{}", index);
}

}  // namespace starctl::checks
