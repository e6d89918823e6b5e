#include "checks/baseline.h"

namespace starctl::checks {
namespace {

void judge_kernel_version(const Host& host, Baseline& baseline) {
  if (host.has(host.facts.kernel_release)) baseline.add(host, {*host.facts.kernel_release, host.profile.system.kernel});
}

}  // namespace

Check kernel_version() {
  return {{.id = "kernel.version",
           .weight = Weight::tuning,
           .summary = "the kernel version matches the profile, or else most other hosts",
           .reads = "/proc/sys/kernel/osrelease.",
           .why = "GPU and RDMA drivers are built for each kernel, so a different kernel means different drivers.",
           .remedy = "Install the fleet's kernel and reboot."},
          compared(judge_kernel_version)};
}

}  // namespace starctl::checks
