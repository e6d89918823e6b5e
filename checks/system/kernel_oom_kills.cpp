#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_kernel_oom_kills(const Host& host) { warn_of_recent(host, KernelEventKind::oom_kill, "no OOM kill"); }

}  // namespace

Check kernel_oom_kills() {
  return {{.id = "kernel.oom_kills",
           .summary = "the kernel has not recently killed a process for lack of memory",
           .reads = "`dmesg`.",
           .why = "The killed rank says nothing, and the rest report a timeout or a reset connection.",
           .remedy = "Give the job more memory or fewer loader workers. It is no fault of the host's.",
           .reads_kernel_log = true},
          each_host(judge_kernel_oom_kills)};
}

}  // namespace starctl::checks
