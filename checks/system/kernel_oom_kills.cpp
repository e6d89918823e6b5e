#include "checks/host.h"

namespace starctl::checks {

Check kernel_oom_kills() {
  return {{.id = "kernel.oom_kills",
           .summary = "the kernel has not recently killed a process for lack of memory",
           .reads = "`dmesg`.",
           .why = "The killed rank logs nothing, and the other ranks report a timeout or a connection reset.",
           .remedy = "Give the job more memory or fewer data loader workers. This is not a host fault.",
           .reads_kernel_log = true},
          each_host([](const Host& host) { warn_of_recent(host, KernelEventKind::oom_kill, "no OOM kill"); })};
}

}  // namespace starctl::checks
