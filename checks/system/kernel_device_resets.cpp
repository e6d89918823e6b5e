#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_kernel_device_resets(const Host& host) {
  warn_of_recent(host, KernelEventKind::device_trouble, "no device that had to be reset");
}

}  // namespace

Check kernel_device_resets() {
  return {{.id = "kernel.device_resets",
           .summary = "no adapter, NVMe drive or GPU has recently failed to start, or been reset by its driver",
           .reads = "`dmesg`.",
           .why = "The device comes back and looks healthy, but the job that was using it has ended.",
           .remedy = "Update the device's firmware, and have it replaced if that happens again.",
           .reads_kernel_log = true},
          each_host(judge_kernel_device_resets)};
}

}  // namespace starctl::checks
