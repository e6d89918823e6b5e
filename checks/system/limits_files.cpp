#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_limits_files(const Host& host) {
  const Count wanted = host.profile.system.open_files;
  if (!host.has_limit(wanted) || !host.has(host.facts.limits)) return;
  const auto& [owner, memlock, open_files] = *host.facts.limits;
  host.on().tune(!open_files || open_files >= wanted, fmt::format("at least {}", wanted.value_or(0)),
                 fmt::format("{} for {}", open_files ? fmt::to_string(*open_files) : "unlimited", owner));
}

}  // namespace

Check limits_files() {
  return {{.id = "limits.files",
           .weight = Weight::tuning,
           .summary = "a job may open at least as many files as the profile requires",
           .reads = "The hard limit, from the same process as limits.memlock.",
           .why = "NCCL opens sockets to each peer, so a limit that is enough for a small job can fail a large one.",
           .remedy = "Set LimitNOFILE in the unit of the daemon that starts jobs, or nofile in /etc/security/limits.d.",
           .profile_key = "system.open_files"},
          each_host(judge_limits_files)};
}

}  // namespace starctl::checks
