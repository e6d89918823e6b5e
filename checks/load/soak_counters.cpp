#include "checks/load/loaded.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

// A switch port that faces a sending host must at least send acknowledgements, so its byte counter must rise.
bool has_frozen_counters(const SoakView& cluster, PortId port) {
  constexpr std::uint64_t kMoreThanIdleBytes = 1'000'000;
  const auto bytes_from = [&](PortId end) {
    const auto found = cluster.rises.find(end);
    return found != cluster.rises.end() && found->second.contains(LinkCounter::sent_bytes)
               ? std::optional(found->second.at(LinkCounter::sent_bytes))
               : std::nullopt;
  };
  const auto soak = cluster.facts.load.soak.find(cluster.inventory[peer_of(port)].device);
  return soak != cluster.facts.load.soak.end() && soak->second.lasted() >= kLongestCounterRefresh &&
         !cluster.inventory.owner(port).is_host() && bytes_from(port) == 0U &&
         bytes_from(peer_of(port)) > kMoreThanIdleBytes;
}

void judge_soaked_cable(const SoakView& cluster, CableId cable, Findings& findings) {
  std::vector<std::string> faults;
  std::vector<std::string> discards;
  bool is_unread = false;
  for (const PortId end : ends_of(cable)) {
    const Device& owner = cluster.inventory.owner(end);
    const auto found = cluster.rises.find(end);
    if (found == cluster.rises.end() || !found->second.contains(LinkCounter::errors)) {
      is_unread = is_unread || owner.os != Os::none;  // `os: none` is never contacted
      continue;
    }
    for (const auto& [which, rise] : found->second) {
      const bool is_fault = which == LinkCounter::errors || which == LinkCounter::flaps ||
                            which == LinkCounter::uncorrectable || which == LinkCounter::storms;
      const auto text = fmt::format("{} {} at {}", with_separators(rise), name_of(which), owner.name);
      if (rise > 0 && is_fault) faults.push_back(text);
      if (rise > 0 && which == LinkCounter::discards) discards.push_back(text);
    }
  }
  if (!faults.empty()) return findings.on(cable).fail("no errors", join(faults, ", "));
  if (is_unread)
    return findings.on(cable).error(
        {"an end's counters were not read both before and after", "See `starctl probe links`."});
  if (has_frozen_counters(cluster, ends_of(cable)[0]) || has_frozen_counters(cluster, ends_of(cable)[1]))
    return findings.on(cable).error({"the switch's counters did not change under load", "See `starctl probe links`."});
  if (!discards.empty())
    return findings.on(cable).warn("no discards", join(discards, ", "), "Check the port's buffers, PFC and ECN.");
  findings.on(cable).pass("no errors");
}

void judge_soaked_nic(const SoakView& cluster, PortId port, Findings& findings) {
  const DeviceId host = cluster.inventory[port].device;
  const RdmaPort* rdma = find_rdma_port(cluster.inventory, port, cluster.facts[host]);
  if (rdma == nullptr || !cluster.facts.load.soak.contains(host)) return;
  const auto rises = cluster.facts.load.rises(Occasion::soak_start, host, {rdma->name()});
  if (rises.empty())
    return findings.on(host, rdma->name())
        .error(why_unmeasured(cluster, host, "its counters were not read both before and after"));
  const double hours = seconds_in(cluster.facts.load.soak.at(host).lasted()) / 3600;
  const auto counters_over = [&](const std::vector<CounterLimit>& limits) {
    std::vector<std::string> found;
    for (const CounterLimit& limit : limits) {
      if (rises.contains(limit.counter) && static_cast<double>(rises.at(limit.counter)) > limit.per_hour * hours)
        found.push_back(fmt::format("{} rose by {}", limit.counter, with_separators(rises.at(limit.counter))));
    }
    return join(found, ", ");
  };
  const auto& nic = cluster.profile_of(host).nic;
  if (const auto fatal = counters_over(nic.fatal_counters); !fatal.empty())
    return findings.on(host, rdma->name()).fail("counters within the profile's limits", fatal);
  if (const auto degraded = counters_over(nic.degraded_counters); !degraded.empty())
    return findings.on(host, rdma->name()).warn("counters within the profile's limits", degraded);
  findings.on(host, rdma->name()).pass("no counter beyond its limit");
}

void judge_soak_counters(const SoakView& cluster, Findings& findings) {
  // This only reports the hosts that the soak did not run on.
  each_soaked_host(cluster, findings, [](DeviceId /*host*/, const SoakFacts& /*soak*/) {});
  const auto& soak = cluster.facts.load.soak;
  if (soak.empty()) return;
  for (const PortId port : loaded_ports(cluster, /*only_rdma=*/true)) judge_soaked_nic(cluster, port, findings);
  const Inventory& inventory = cluster.inventory;
  const auto is_soaked = [&](PortId end) {
    return !inventory.owner(end).is_host() || soak.contains(inventory[end].device);
  };
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto cable = id_at<CableId>(i);
    if (cluster.scope.has(cable) && !inventory.touches_planned_device(cable) && is_soaked(ends_of(cable)[0]) &&
        is_soaked(ends_of(cable)[1]))
      judge_soaked_cable(cluster, cable, findings);
  }
}

}  // namespace

Check soak_counters() {
  return {{.id = "soak.counters",
           .summary = "no cable or NIC counted errors during the soak",
           .reads = "Both ends of each cable, and the profile's RDMA counters, before and after the soak.",
           .why = "A marginal cable shows no errors while it is idle.",
           .remedy = "Clean and reseat both ends. If the errors continue, replace the cable or its transceivers."},
          judge_soak_counters};
}

}  // namespace starctl::checks
