#include "checks/declarations.h"
#include "checks/norm.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  compare_with_siblings(cluster, findings, [](const DeviceFacts& facts) { return facts.kernel_release; });
}

}  // namespace

Check kernel_version() {
  return {{.id = "kernel.version",
           .needs = Needs::capture,
           .weight = Weight::tuning,
           .summary = "the host runs the same kernel as its siblings",
           .reads = "/proc/sys/kernel/osrelease.",
           .why = "The GPU and RDMA drivers are built for each kernel, so an odd kernel means odd drivers.",
           .remedy = "Install the fleet's kernel and reboot."},
          judge};
}

}  // namespace starctl::checks
