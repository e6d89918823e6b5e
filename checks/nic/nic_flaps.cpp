#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

std::size_t recent_drops(const Host& host, const KernelEvent& event) {
  const auto window = host.profile.system.event_age;
  if (!window || event.ages.empty()) return event.count;
  return std::ranges::count_if(event.ages, [&](Millis age) { return age <= *window; });
}

bool is_in_use(const Host& host, const std::string& address, const auto& counters) {
  return host.is_pasted() || std::ranges::any_of(host.facts.rdma.or_empty(), [&](const RdmaPort& port) {
           return port.pci_address == address && (counters.contains(port.name()) || counters.contains(port.interface));
         });
}

void judge_nic_flaps(const Host& host) {
  if (!host.has_limit(host.profile.nic.max_flaps)) return;
  const std::uint64_t most = host.profile.nic.max_flaps.value_or(0);
  const std::string expected = at_most(most, "link drop");
  const auto in_use = counters_in_use(host);
  if (!in_use.empty()) host.has(host.facts.kernel_log);
  for (const KernelEvent& event : host.facts.kernel_log.or_empty().events) {
    if (event.kind != KernelEventKind::link_down || !is_in_use(host, event.part, in_use) ||
        recent_drops(host, event) <= most)
      continue;
    const std::string observed =
        fmt::format("the link dropped {} times; {}", recent_drops(host, event), event.first_line);
    if (event.ages.empty()) host.on(event.part).warn(expected, observed);
    if (!event.ages.empty()) on_link(host, event.part).fail(expected, observed);
  }
  for (const auto& [port, counters] : in_use) {
    Count drops;
    for (const char* name : {"link_downed", "carrier_down_count", "link_down_events_phy"}) {
      if (counters->contains(name)) drops = std::max(drops.value_or(0), counters->at(name).total);
    }
    if (!drops) host.on(port).skip("the port has no link-down counter");
    if (drops)
      host.on(port).advise(*drops <= most, expected,
                           *drops <= most ? "drops within the limit" : counted(*drops, "drop") + " since boot");
  }
}

}  // namespace

Check nic_flaps() {
  return {{.id = "nic.flaps",
           .summary = "no port in use has lost its link more often than the profile allows",
           .reads = "`dmesg` for link drops within `event_age` (fail), and port counters since boot (warn).",
           .why = "A flapping link is usually up when checked, but each drop ends a job or reroutes its traffic.",
           .remedy = "Clean the fibre and reseat the transceiver at both ends. Replace them if the drops continue.",
           .collector = OptionalCollector::counters,
           .blames = Blames::nic,
           .reads_kernel_log = true,
           .fails_on_down_link = true},
          each_host(judge_nic_flaps)};
}

}  // namespace starctl::checks
