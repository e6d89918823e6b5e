#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_kernel_hung_tasks(const Host& host) { warn_of_recent(host, KernelEventKind::hung_task, "no hung task"); }

}  // namespace

Check kernel_hung_tasks() {
  return {
      {.id = "kernel.hung_tasks",
       .summary = "no task has recently hung in the kernel",
       .reads = "`dmesg`.",
       .why = "A rank that waits on a dead mount or driver looks, to all the others, like a network that has stopped.",
       .remedy = "Read the stack below that line for the mount or driver, and reboot if the task is still there.",
       .reads_kernel_log = true},
      each_host(judge_kernel_hung_tasks)};
}

}  // namespace starctl::checks
