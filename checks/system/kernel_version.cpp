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
           .summary = "the host runs the profile's kernel, or that of its siblings",
           .reads = "/proc/sys/kernel/osrelease.",
           .why = "The GPU and RDMA drivers are built for each kernel, so an odd kernel means odd drivers.",
           .remedy = "Install the fleet's kernel and reboot."},
          compared(judge_kernel_version)};
}

}  // namespace starctl::checks
