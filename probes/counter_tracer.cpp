#include "probes/counter_tracer.h"

#include <algorithm>

#include "evidence/device_facts.h"

namespace starctl {
namespace {

// {packets in the smallest burst, number of sizes}. The first entry suits counters that are read within milliseconds.
// The last stands out from dozens of other packets.
constexpr std::array kMarkSizes = {MarkSizes{6, 7}, MarkSizes{16, 7}, MarkSizes{96, 5}};
constexpr std::size_t kMaxMarkings = 12;
constexpr std::size_t kMaxFailedMarkings = 3;

bool is_known(const std::optional<PortId>& port) { return port.has_value(); }

}  // namespace

std::vector<DeviceId> CounterTracer::switches_on(const std::vector<MarkedFlow>& flows) const {
  std::set<DeviceId> switches;
  for (const MarkedFlow& flow : flows) {
    for (const auto& step : flow.choices) {
      for (const PortId port : step) switches.insert({inventory_.device_at(port), inventory_.device_at(peer_of(port))});
    }
  }
  std::erase_if(switches, [&](DeviceId id) { return inventory_[id].is_host() || !facts_[id].login; });
  return {switches.begin(), switches.end()};
}

Millis counter_lag(const SweepEvidence& sweep, const std::vector<DeviceId>& switches) {
  Millis lag{};
  for (const DeviceId id : switches) {
    if (sweep.traffic.contains(id)) lag = std::max(lag, sweep.traffic.at(id).back().lag);
  }
  return lag;
}

std::optional<CounterTracer::Found> CounterTracer::follow_once(const std::vector<MarkedFlow>& flows,
                                                               const std::map<FlowId, PacketCount>& planned,
                                                               const std::vector<DeviceId>& switches, MarkSizes sizes) {
  const auto& traffic = facts_.sweep.traffic;
  std::map<DeviceId, std::size_t> before;
  for (const DeviceId id : switches) {
    if (traffic.contains(id)) before[id] = traffic.at(id).size() - 1;
  }
  const auto rise = [&](PortId port, LinkCounter which) -> std::optional<std::uint64_t> {
    const DeviceId id = inventory_.device_at(port);
    if (!before.contains(id) || before.at(id) + 1 == traffic.at(id).size()) return std::nullopt;
    return rise_between(traffic.at(id)[before.at(id)], traffic.at(id).back(), port, which);
  };
  const auto marks = prober_.mark(planned);
  const auto read = [&] {
    std::map<PortId, std::uint64_t> counted;
    for (const DeviceId id : switches) {
      for (const PortId port : inventory_.ports_of(id)) {
        // The Tx counter is preferred, because it includes packets that the cable then loses.
        if (const auto packets = rise(port, LinkCounter::received_packets)) counted.try_emplace(port, *packets);
        if (const auto packets = rise(port, LinkCounter::sent_packets)) counted[peer_of(port)] = *packets;
      }
    }
    return read_marks(flows, *marks, counted, sizes);
  };
  if (!marks || !prober_.read_traffic(switches)) return std::nullopt;
  has_seen_copies_ |= std::ranges::any_of(*marks, [](const auto& each) { return each.second.copies > 0; });
  Found found = read();
  // If the counts explain every flow, the counters are up to date and there is no need to wait for them.
  const bool is_current = found.size() == planned.size() && std::ranges::all_of(found, [](const auto& each) {
                            return std::ranges::all_of(each.second, is_known);
                          });
  if (is_current || counter_lag(facts_.sweep, switches) == Millis()) return found;
  if (!prober_.pause(counter_lag(facts_.sweep, switches)) || !prober_.read_traffic(switches)) return std::nullopt;
  return read();
}

std::optional<CounterTracer::Found> CounterTracer::follow(std::vector<MarkedFlow> flows) {
  Found all;
  const auto switches = switches_on(flows);
  if (switches.empty() || failures_ >= kMaxFailedMarkings) return all;
  if (!prober_.read_traffic(switches)) return std::nullopt;
  if (std::ranges::none_of(switches, [&](DeviceId id) { return facts_.sweep.traffic.contains(id); })) return all;
  if (counter_lag(facts_.sweep, switches) > Millis()) {
    size_ = std::max<std::size_t>(size_, 1);
    // Wait until earlier traffic has been counted, or it could be mistaken for a burst.
    if (!prober_.pause(counter_lag(facts_.sweep, switches)) || !prober_.read_traffic(switches)) return std::nullopt;
  }
  for (std::size_t marking = 0; marking < kMaxMarkings && !flows.empty() && failures_ < kMaxFailedMarkings; ++marking) {
    MarkSizes sizes = kMarkSizes.at(size_);
    sizes.leaves_room_for_copies = has_seen_copies_;
    const auto planned = plan_marks(flows, sizes);
    auto found = follow_once(flows, planned, switches, sizes);
    if (!found) return std::nullopt;
    if (has_seen_copies_ != sizes.leaves_room_for_copies) continue;
    std::erase_if(*found, [](const auto& each) { return std::ranges::none_of(each.second, is_known); });
    // Finding nothing for one or two flows is not a failure of the method: they may die at their first cable.
    if (found->empty() && planned.size() > 2) {
      ++failures_;
      size_ = std::min(size_ + 1, kMarkSizes.size() - 1);
      continue;
    }
    failures_ = 0;
    std::erase_if(flows, [&](const MarkedFlow& flow) { return planned.contains(flow.id); });
    all.merge(*found);
  }
  return all;
}

}  // namespace starctl
