#include "checks/declarations.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  for (const DeviceId host : cluster.hosts) {
    const auto& limit = cluster.facts[host].memlock;
    if (!findings.has(host, limit)) continue;
    if (limit->soft) {
      findings.on(host).warn("unlimited", to_string(*limit->soft));
    } else {
      findings.on(host).pass("unlimited");
    }
  }
}

}  // namespace

Check limits_memlock() {
  return {
      {.id = "limits.memlock",
       .needs = Needs::capture,
       .weight = Weight::tuning,
       .summary = "a login may lock as much memory as it needs",
       .reads = "/proc/self/limits, inside the SSH session.",
       .why = "RDMA pins its buffers. Under a limit, registering them fails, and NCCL reports only a system error.",
       .remedy =
           "Put '* - memlock unlimited' in /etc/security/limits.d, and LimitMEMLOCK=infinity in the scheduler's unit."},
      judge};
}

}  // namespace starctl::checks
