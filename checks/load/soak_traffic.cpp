#include "checks/load/loaded.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

bool has_restarted(const LoadEvidence& load, DeviceId host) {
  const HostSample* before = load.sample(Occasion::soak_start, host);
  const HostSample* after = load.sample(Occasion::soak_end, host);
  return before != nullptr && after != nullptr && !before->boot.empty() && !after->boot.empty() &&
         before->boot != after->boot;
}

void judge_soaked(const SoakView& cluster, DeviceId host, const SoakFacts& soak, Findings& findings) {
  const SoakInterval total = soak.total();
  const std::string expected = "iterations for " + to_string(cluster.settings.time) + ", with correct values";
  if (total.wrong > 0) return findings.on(host).fail(expected, counted(total.wrong, "wrong value"));
  if (has_restarted(cluster.facts.load, host)) return findings.on(host).fail(expected, "the host restarted under load");
  std::vector<const Error*> drops;
  bool had_traffic = false;
  for (const SoakSegment& segment : soak.segments) {
    if (segment.agent_error && segment.agent_error->kind != AgentErrorKind::abandoned)
      return report_agent_error(findings.on(host), *segment.agent_error, expected);
    if (segment.dropped) drops.push_back(&*segment.dropped);
    had_traffic = had_traffic || segment.had_traffic;
  }
  if (cluster.facts[host].lost || soak.lasted() < cluster.settings.time * 0.95 ||
      (had_traffic && total.iterations == 0))
    return findings.on(host).error(why_unmeasured(
        cluster, host, fmt::format("it ran for {} of {}", as_time(soak.lasted()), to_string(cluster.settings.time))));
  if (!had_traffic) {
    if (cluster.inventory.ports_of(host).empty() || cluster.scope.hosts().size() <= 1)
      return findings.on(host).skip("it has no other host to send to");
    return findings.on(host).error({"it had no host with the same rails to send to",
                                    "Select hosts with the same rails, or select a plane with --plane."});
  }
  const std::string observed = counted(total.iterations, "iteration") + ", verified";
  for (const SoakSegment& segment : soak.segments) {
    if (!segment.reroutes.empty()) return report_detours(findings.on(host), observed, segment.reroutes);
  }
  if (drops.empty()) return findings.on(host).pass(observed);
  findings.on(host).warn("a steady connection",
                         fmt::format("{}; the soak resumed after {} of its connection: {}", observed,
                                     counted(drops.size(), "drop"), drops.front()->message),
                         "Check its management link, and its sshd's log.");
}

void judge_soak_traffic(const SoakView& cluster, Findings& findings) {
  each_soaked_host(cluster, findings,
                   [&](DeviceId host, const SoakFacts& soak) { judge_soaked(cluster, host, soak, findings); });
}

}  // namespace

Check soak_traffic() {
  return {{.id = "soak.traffic",
           .summary = "simulated training traffic ran for the whole soak and every value was correct",
           .reads = "Each host's iteration count, verified results, dropped connections and boot ID.",
           .why = "Marginal parts fail after minutes of heat and load, not in a short test.",
           .remedy = "Take the host out of service, and read its kernel log and BMC event log.",
           .blames = Blames::nothing,
           .is_essential = true},
          judge_soak_traffic};
}

}  // namespace starctl::checks
