#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_limits_memlock(const Host& host) {
  if (host.profile.system.unlimited_memlock != true) return host.on().skip("the profile allows any value");
  if (!host.has(host.facts.limits)) return;
  const auto& [owner, memlock, open_files] = *host.facts.limits;
  host.on().tune(!memlock, "unlimited", fmt::format("{} for {}", memlock ? to_string(*memlock) : "unlimited", owner));
}

}  // namespace

Check limits_memlock() {
  return {{.id = "limits.memlock",
           .weight = Weight::tuning,
           .summary = "jobs have no limit on locked memory",
           .reads = "/proc/PID/limits of slurmd, of a Kubernetes node's container runtime, or of the SSH session.",
           .why = "RDMA locks its buffers in memory. If a limit prevents that, NCCL reports only a system error.",
           .remedy = "Set LimitMEMLOCK=infinity in the unit of the daemon that starts jobs, or put '* - memlock "
                     "unlimited' in /etc/security/limits.d.",
           .profile_key = "system.unlimited_memlock"},
          each_host(judge_limits_memlock)};
}

}  // namespace starctl::checks
