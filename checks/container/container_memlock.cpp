#include "checks/container/containers.h"

namespace starctl::checks {
namespace {

void judge_container_memlock(const Host& host, const ContainerView& container) {
  if (host.profile.system.unlimited_memlock != true) return host.on().skip("the profile allows any value");
  host.on().tune(!container.memlock, "unlimited", container.memlock ? to_string(*container.memlock) : "unlimited");
}

}  // namespace

Check container_memlock() {
  return {{.id = "container.memlock",
           .weight = Weight::tuning,
           .summary = "the container named by --container has no limit on locked memory",
           .reads = "/proc/PID/limits of the container's first process.",
           .why = "A container inherits its runtime's limit, not a login's. A low limit fails RDMA registration.",
           .remedy = "Start the container with `--ulimit memlock=-1`, or set LimitMEMLOCK=infinity for containerd."},
          each_container(judge_container_memlock)};
}

}  // namespace starctl::checks
