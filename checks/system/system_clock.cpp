#include "checks/host.h"

namespace starctl::checks {
namespace {

// The smallest offset that fits the measurement. It is 0 if the round-trip time could explain the whole difference.
Micros proven_offset(const HostClock& clock) {
  return std::clamp(Micros{}, std::min(clock.least_offset, clock.most_offset), clock.most_offset);
}

void judge_clock(const Host& host, Micros controller_offset) {
  const HostClock& clock = *host.facts.clock;
  const Millis limit = host.profile.system.max_clock_offset.value_or(Millis{});
  const HostClock shifted{clock.least_offset - controller_offset, clock.most_offset - controller_offset};
  const Micros offset = proven_offset(shifted);
  const std::string within = "within " + to_string(limit);
  if (abs(offset) > limit)
    return host.on().mistuned(within, fmt::format("{}{}", to_string(std::chrono::duration_cast<Millis>(abs(offset))),
                                                  offset.count() > 0 ? " ahead" : " behind"));
  if (clock.kernel_error && *clock.kernel_error <= limit)
    return host.on().pass(within + ", according to its time daemon");
  if (!host.cluster.context.local && abs(shifted.least_offset) <= limit && abs(shifted.most_offset) <= limit)
    return host.on().pass(within + " of the other hosts");
  host.on().warn(within, "no time daemon confirms the offset, and it could not be measured that precisely");
}

void judge_system_clock(const Cluster& cluster, Findings& findings) {
  std::vector<Micros> offsets;
  for (const DeviceId id : cluster.hosts) {
    if (cluster.facts[id].clock) offsets.push_back(proven_offset(*cluster.facts[id].clock));
  }
  std::ranges::sort(offsets);
  // When most hosts are off by the same amount, it is the controller's clock that is wrong.
  const Micros controller_offset = offsets.size() > 2 ? offsets[offsets.size() / 2] : Micros{};
  for (const Host& host : hosts_in(cluster, findings)) {
    if (host.has_limit(host.profile.system.max_clock_offset) && host.has(host.facts.clock))
      judge_clock(host, controller_offset);
  }
}

}  // namespace

Check system_clock() {
  return {{.id = "system.clock",
           .weight = Weight::tuning,
           .summary = "the host's clock offset is within the profile's limit",
           .reads = "The host's time compared with the controller's, and the kernel's error estimate (adjtimex).",
           .why = "Munge and Kerberos reject a host with a wrong clock, and its logs cannot be put in order.",
           .remedy = "Start chronyd or the site's time daemon, and check that it reaches its servers."},
          judge_system_clock};
}

}  // namespace starctl::checks
