#include "checks/host.h"

namespace starctl::checks {

Check kernel_hung_tasks() {
  return {{.id = "kernel.hung_tasks",
           .summary = "no task has recently hung in the kernel",
           .reads = "`dmesg`.",
           .why = "When one rank hangs on a mount or a driver, the other ranks see it as a network failure.",
           .remedy = "Find the mount or driver in the logged stack trace. Reboot if the task is still hung.",
           .reads_kernel_log = true},
          each_host([](const Host& host) { warn_of_recent(host, KernelEventKind::hung_task, "no hung task"); })};
}

}  // namespace starctl::checks
