#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_limits_memlock(const Host& host) {
  if (host.profile.system.unlimited_memlock != true) return host.on().skip("the profile allows any");
  if (!host.has(host.facts.limits)) return;
  const auto& [owner, memlock, open_files] = *host.facts.limits;
  host.on().tune(!memlock, "unlimited", fmt::format("{} for {}", memlock ? to_string(*memlock) : "unlimited", owner));
}

}  // namespace

Check limits_memlock() {
  return {{.id = "limits.memlock",
           .weight = Weight::tuning,
           .summary = "a job may lock as much memory as it needs",
           .reads = "/proc/PID/limits of slurmd, or of the container runtime beside a kubelet; on other hosts, of the "
                    "SSH session.",
           .why = "RDMA pins its buffers. Under a limit, registering them fails, and NCCL reports only a system error.",
           .remedy = "Set LimitMEMLOCK=infinity in that daemon's unit, or put '* - memlock unlimited' in "
                     "/etc/security/limits.d.",
           .profile_key = "system.unlimited_memlock"},
          each_host(judge_limits_memlock)};
}

}  // namespace starctl::checks
