#include <algorithm>

#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

std::size_t recent_drops(const Host& host, const KernelEvent& event) {
  const auto window = host.profile.system.event_age;
  if (!window || event.ages.empty()) return event.count;
  return std::count_if(event.ages.begin(), event.ages.end(), [&](Millis age) { return age <= *window; });
}

bool is_in_use(const Host& host, const std::string& address, const auto& counters) {
  if (host.cluster.context.pasted) return true;
  return host.facts.rdma && std::any_of(host.facts.rdma->begin(), host.facts.rdma->end(), [&](const RdmaPort& port) {
           return port.pci_address == address && (counters.contains(port.name()) || counters.contains(port.interface));
         });
}

void judge_nic_flaps(const Host& host) {
  if (!host.pins(host.profile.nic.max_flaps)) return;
  const std::uint64_t most = host.profile.nic.max_flaps.value_or(0);
  const std::string expected = "at most " + counted(most, "drop");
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
    if (!drops) host.on(port).skip("it does not count its drops");
    if (drops)
      host.on(port).advise(*drops <= most, expected,
                           *drops <= most ? "few drops or none" : counted(*drops, "drop") + " since boot");
  }
}

}  // namespace

Check nic_flaps() {
  return {
      {.id = "nic.flaps",
       .summary = "no port in use has lost its link more often than the profile allows",
       .reads = "`dmesg` for the drops within `event_age`, which fail; the ports' totals since boot, which only warn.",
       .why = "A link that flaps is up whenever someone looks, and each drop ends a job or reroutes it.",
       .remedy = "Clean the fibre and reseat the module at both ends, then replace them.",
       .costly = Costly::counters,
       .blames = Blames::nic,
       .reads_kernel_log = true,
       .fails_on_down_link = true},
      each_host(judge_nic_flaps)};
}

}  // namespace starctl::checks
