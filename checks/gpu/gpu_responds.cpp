#include <algorithm>

#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_responds(const Host& host) {
  if (!host.has(host.facts.gpu_response)) return;
  const auto& [complaint, address] = *host.facts.gpu_response;
  if (!complaint.empty()) return host.on(address).fail("an answer", complaint);
  if (gpus_of(host) == nullptr) return;
  for (const Gpu& gpu : host.facts.gpus->gpus) {
    const auto& unreadable = gpu.unreadable;
    // Some drivers cannot read one field or another of a sound GPU.
    const bool lost = unreadable.size() > 2 || std::any_of(unreadable.begin(), unreadable.end(), [](const auto& field) {
                        return !contains(field, "Unknown Error");
                      });
    if (unreadable.empty()) {
      host.on(gpu.address).pass("it answers");
    } else if (lost) {
      host.on(gpu.address).fail("a value for every field", unreadable.front());
    } else {
      host.on(gpu.address).warn("a value for every field", unreadable.front(), "Reload the driver, or reboot.");
    }
  }
}

}  // namespace

Check gpu_responds() {
  return {{.id = "gpu.responds",
           .summary = "the GPUs' tool answers in time, with a value for every field",
           .reads = "`nvidia-smi -q -x` or `rocm-smi --json`, and how it ended.",
           .why = "When a GPU has fallen off the bus or its firmware has stopped, the tool hangs or prints an error, "
                  "and so does every job.",
           .remedy = "Look for an Xid in the kernel's log, then power-cycle the host. Without persistence mode the "
                     "tool may only be slow: raise --timeout.",
           .blames = Blames::gpu},
          each_host(judge_gpu_responds)};
}

}  // namespace starctl::checks
