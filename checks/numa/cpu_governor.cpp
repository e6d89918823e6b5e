#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_cpu_governor(const Host& host) {
  const Patterns& wanted = host.profile.cpu.governor;
  if (!host.has_limit(wanted) || !host.has(host.facts.governors)) return;
  if (host.facts.governors->empty()) host.on().skip("the kernel does not set the CPUs' frequency");
  for (const auto& [governor, policies] : *host.facts.governors)
    host.on().tune(matches_any(governor, wanted), either_of(wanted),
                   fmt::format("{} on {}", governor, counted(policies, "CPU")));
}

}  // namespace

Check cpu_governor() {
  return {{.id = "cpu.governor",
           .weight = Weight::tuning,
           .summary = "every CPU uses a frequency governor that the profile allows (performance by default)",
           .reads = "scaling_governor under /sys/devices/system/cpu/cpufreq.",
           .why = "With other governors, NCCL proxy threads and data loaders wait for the core to speed up.",
           .remedy = "Run `cpupower frequency-set -g performance`. Make it persistent with tuned or a systemd unit.",
           .profile_key = "cpu.governor"},
          each_host(judge_cpu_governor)};
}

}  // namespace starctl::checks
