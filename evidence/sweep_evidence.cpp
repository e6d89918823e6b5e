#include "evidence/sweep_evidence.h"

#include <algorithm>

namespace starctl {

std::vector<PortId> bond_members_of(const Inventory& inventory, const SweepEvidence& sweep, PortId port) {
  const auto own = sweep.addresses.find(port);
  if (own == sweep.addresses.end()) return {port};
  std::vector<PortId> members;
  for (const PortId other : inventory.ports_of(inventory.device_at(port))) {
    const auto found = sweep.addresses.find(other);
    if (found != sweep.addresses.end() && found->second.interface == own->second.interface) members.push_back(other);
  }
  return members;
}

FlowName name_flow(const Inventory& inventory, const TracedFlow& flow) {
  return {name_port(inventory, flow.from), name_port(inventory, flow.to), flow.source_port, flow.destination_port};
}

std::vector<FlowName> flows_probed_again(const Inventory& inventory, const SweepEvidence& sweep) {
  std::vector<FlowName> again;
  for (const FlowName& earlier : sweep.earlier_failures) {
    if (std::ranges::any_of(sweep.counts, [&](const CountRecord& count) {
          const TracedFlow& flow = sweep.flows.at(count.flow);
          return count.sent > 0 && flow.source_port == earlier.source_port && name_flow(inventory, flow) == earlier;
        }))
      again.push_back(earlier);
  }
  return again;
}

std::optional<std::uint64_t> rise_between(const TrafficReading& before, const TrafficReading& after, PortId port,
                                          LinkCounter which) {
  if (!before.ports.contains(port) || !after.ports.contains(port)) return std::nullopt;
  const auto first = before.ports.at(port).at(index_of(which));
  const auto last = after.ports.at(port).at(index_of(which));
  return first && last && *last >= *first ? std::optional(*last - *first) : std::nullopt;
}

std::optional<TrafficWindow> traffic_around(const SweepEvidence& sweep, DeviceId device, std::uint32_t round) {
  const auto found = sweep.traffic.find(device);
  if (found == sweep.traffic.end()) return std::nullopt;
  const auto& readings = found->second;
  const auto first_after = [&](std::uint32_t sent) {
    return std::partition_point(readings.begin(), readings.end(),
                                [&](const TrafficReading& each) { return each.rounds_sent <= sent; });
  };
  const auto next = first_after(round);
  if (next == readings.begin() || next == readings.end()) return std::nullopt;
  // Counters lag, so the last reading before the next round is the most likely to include this round.
  return TrafficWindow{&*std::prev(next), &*std::prev(first_after(next->rounds_sent))};
}

}  // namespace starctl
