#include "checks/host.h"

namespace starctl::checks {

Check kernel_device_resets() {
  return {
      {.id = "kernel.device_resets",
       .summary = "no adapter, NVMe drive or GPU has recently failed to start, or been reset by its driver",
       .reads = "`dmesg`.",
       .why = "The device recovers and looks healthy, but the job that was using it has failed.",
       .remedy = "Update the device's firmware. Replace the device if it is reset again.",
       .reads_kernel_log = true},
      each_host([](const Host& host) { warn_of_recent(host, KernelEventKind::device_trouble, "no device reset"); })};
}

}  // namespace starctl::checks
