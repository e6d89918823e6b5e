#include "checks/gpu/gpus.h"

namespace starctl::checks {

const std::vector<Gpu>* gpus_of(const Host& host) {
  if (!host.has(host.facts.gpus)) return nullptr;
  if (host.facts.gpus->gpus.empty()) host.on().skip("no GPU");
  return host.facts.gpus->gpus.empty() ? nullptr : &host.facts.gpus->gpus;
}

Judgement each_gpu(void (*judge)(const Host&, const Gpu&)) {
  return each_host([judge](const Host& host) {
    if (gpus_of(host) == nullptr) return;
    for (const Gpu& gpu : host.facts.gpus->gpus) judge(host, gpu);
  });
}

void unreported(const Host& host, const Gpu& gpu, std::string_view what, bool should_have_it) {
  const std::string absence = fmt::format("the GPU does not report its {}", what);
  if (should_have_it && gpu.vendor == PciVendor::nvidia && !host.cluster.context.pasted) {
    host.on(gpu.address)
        .error({absence, "Look at `nvidia-smi -q`; reset the GPU if it shows errors in place of values."});
  } else {
    host.on(gpu.address).skip(absence);
  }
}

bool has_nvidia_gpus(const Host& host) {
  if (host.cluster.context.pasted && !host.facts.gpus) return true;
  const auto* gpus = gpus_of(host);
  if (gpus != nullptr && gpus->front().vendor != PciVendor::nvidia) host.on().skip("no NVIDIA GPU");
  return gpus != nullptr && gpus->front().vendor == PciVendor::nvidia;
}

std::string gpu_at(const Host& host, std::size_t index) {
  const auto& report = host.facts.gpus;
  const bool known = report && report->gpus.size() == report->attached && index < report->attached;
  return known ? report->gpus[index].address : fmt::format("GPU{}", index);
}

}  // namespace starctl::checks
