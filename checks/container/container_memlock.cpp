#include "checks/container/containers.h"

namespace starctl::checks {
namespace {

void judge_container_memlock(const Host& host, const ContainerView& container) {
  if (host.profile.system.unlimited_memlock != true) return host.on().skip("the profile allows any");
  host.on().tune(!container.memlock, "unlimited", container.memlock ? to_string(*container.memlock) : "unlimited");
}

}  // namespace

Check container_memlock() {
  return {{.id = "container.memlock",
           .weight = Weight::tuning,
           .summary = "the container of --container may lock as much memory as it needs",
           .reads = "/proc/PID/limits of its first process.",
           .why = "A container inherits its runtime's limit, whatever the host's logins have, and registering RDMA "
                  "buffers then fails.",
           .remedy = "Start it with `--ulimit memlock=-1`, or set LimitMEMLOCK=infinity in containerd's unit."},
          each_container(judge_container_memlock)};
}

}  // namespace starctl::checks
