#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_limits_files(const Host& host) {
  const Count wanted = host.profile.system.open_files;
  if (!host.pins(wanted) || !host.has(host.facts.limits)) return;
  const auto& [owner, memlock, open_files] = *host.facts.limits;
  host.on().tune(!open_files || open_files >= wanted, fmt::format("at least {}", wanted.value_or(0)),
                 fmt::format("{} for {}", open_files ? fmt::to_string(*open_files) : "unlimited", owner));
}

}  // namespace

Check limits_files() {
  return {{.id = "limits.files",
           .weight = Weight::tuning,
           .summary = "a job may open as many files as the profile asks",
           .reads = "The hard limit, from the same process as limits.memlock.",
           .why = "NCCL holds sockets for each peer, so a limit that serves a small job ends a large one.",
           .remedy = "Set LimitNOFILE in that daemon's unit, or nofile in /etc/security/limits.d.",
           .profile_key = "system.open_files"},
          each_host(judge_limits_files)};
}

}  // namespace starctl::checks
