#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_numa_balancing(const Host& host) {
  const auto wanted = host.profile.cpu.numa_balancing;
  if (!host.has_limit(wanted) || !host.has(host.facts.numa_balancing)) return;
  host.on().tune(wanted == *host.facts.numa_balancing, on_or_off(wanted == true),
                 on_or_off(*host.facts.numa_balancing));
}

}  // namespace

Check numa_balancing() {
  return {{.id = "numa.balancing",
           .weight = Weight::tuning,
           .summary = "automatic NUMA balancing is set as the profile requires (off by default)",
           .reads = "/proc/sys/kernel/numa_balancing.",
           .why = "Balancing unmaps pages to sample their use. This stalls ranks at random, and so every collective.",
           .remedy = "Set kernel.numa_balancing=0 with sysctl.",
           .profile_key = "cpu.numa_balancing"},
          each_host(judge_numa_balancing)};
}

}  // namespace starctl::checks
