#include "playbooks/isolation/outage_watch.h"

#include <algorithm>

#include "core/text.h"
#include "devices/isolation.h"
#include "diagnose/locator.h"
#include "evidence/device_facts.h"

namespace starctl {
namespace {

constexpr std::size_t kMaxLeafPairs = 64;
constexpr std::size_t kFlowsPerLeafPair = 4;
constexpr std::size_t kDetourAttempts = 8;
constexpr PacketCount kOutageBurstPackets = 2;
constexpr std::uint32_t kOutageBurstRate = 4000;  // packets per second

struct FlowsBetween {
  std::vector<FlowId> crossing{};  // certain to cross the part that is being isolated
  std::vector<FlowId> avoiding{};  // all other flows
  bool is_affected = false;        // a flow may cross the part, or one of the two leaves loses a cable with it
};

// A flow that has sent probes is judged by its last round. Any other flow is judged by its trace.
std::set<FlowId> working_flows(const Inventory& inventory, const ClusterFacts& facts, const Routes& routes) {
  std::map<FlowId, std::pair<std::uint32_t, bool>> last_round;
  for (const CountRecord& count : facts.sweep.counts) {
    auto& last = last_round[count.flow];
    last = std::max(last, std::pair(count.round, count.received > 0));
  }
  std::set<FlowId> working;
  for (const auto& [id, flow] : facts.sweep.flows) {
    const bool has_arrived = last_round.contains(id) ? last_round.at(id).second : flow.trace.round_trip.has_value();
    if (has_arrived && routes.paths.contains(id) && !facts[inventory.device_at(flow.from)].lost &&
        !facts[inventory.device_at(flow.to)].lost)
      working.insert(id);
  }
  return working;
}

// Groups the flows by source leaf and destination leaf. It skips flows whose own port is being isolated.
std::map<std::pair<DeviceId, DeviceId>, FlowsBetween> flows_between_leaves(const Inventory& inventory,
                                                                           const ClusterFacts& facts,
                                                                           const Routes& routes, const Part& part) {
  const auto listed = cables_lost_with(inventory, part);
  if (listed.empty()) return {};
  const std::set<CableId> lost(listed.begin(), listed.end());
  std::set<DeviceId> cable_owners;
  for (const CableId cable : lost)
    cable_owners.insert({inventory.device_at(ends_of(cable)[0]), inventory.device_at(ends_of(cable)[1])});
  std::map<std::pair<DeviceId, DeviceId>, FlowsBetween> pairs;
  for (const FlowId id : working_flows(inventory, facts, routes)) {
    const TracedFlow& flow = facts.sweep.flows.at(id);
    const DeviceId from = inventory.device_at(peer_of(flow.from));
    const DeviceId to = inventory.device_at(peer_of(flow.to));
    if (from == to || lost.contains(cable_of(flow.from)) || lost.contains(cable_of(flow.to))) continue;
    const double share = share_through(inventory, routes.paths.at(id), part);
    // Skip InfiniBand flows that may cross the part: the subnet manager finds any path, but may need many seconds.
    if (share > 0 && inventory.plane_of(flow.from).transport == Transport::infiniband) continue;
    FlowsBetween& pair = pairs[{from, to}];
    (share > kCertainShare ? pair.crossing : pair.avoiding).push_back(id);
    pair.is_affected = pair.is_affected || share > 0 || cable_owners.contains(from) || cable_owners.contains(to);
  }
  std::erase_if(pairs, [](const auto& entry) { return !entry.second.is_affected; });
  return pairs;
}

}  // namespace

void trace_detours(const SweepScope& sweep_scope, const ClusterFacts& facts, Prober& prober, const Part& part) {
  std::vector<Prober::Flow> flows;
  const auto pairs = flows_between_leaves(sweep_scope.inventory(), facts, read_routes(sweep_scope, facts), part);
  for (const auto& [leaves, known] : pairs) {
    if (!known.avoiding.empty() || flows.size() >= kMaxLeafPairs * kDetourAttempts) continue;
    for (std::size_t i = 0; i < kDetourAttempts; ++i) {
      const TracedFlow& model = facts.sweep.flows.at(known.crossing[i % known.crossing.size()]);
      flows.push_back({model.from, model.to,
                       sweep_scope.topology_of(model.from).switches_between(model.from, model.to).value_or(0)});
    }
  }
  if (!flows.empty()) prober.trace(flows);
}

OutageWatch::OutageWatch(const SweepScope& sweep_scope, const ClusterFacts& facts, const Routes& routes, Prober& prober,
                         const Part& part)
    : inventory_(sweep_scope.inventory()), facts_(facts), prober_(prober) {
  const auto known = flows_between_leaves(inventory_, facts, routes, part);
  // Leaves with no known path around the part are the most likely to be disconnected, so they come first.
  for (const bool has_a_detour : {false, true}) {
    for (const auto& [leaves, between] : known) {
      if (between.avoiding.empty() == has_a_detour || pairs_.size() == kMaxLeafPairs) continue;
      auto flows = between.avoiding;
      flows.insert(flows.end(), between.crossing.begin(), between.crossing.end());
      flows.resize(std::min(flows.size(), kFlowsPerLeafPair));
      pairs_.push_back({leaves.first, leaves.second, std::move(flows)});
    }
  }
}

std::optional<std::set<FlowId>> OutageWatch::send_burst() {
  std::map<FlowId, PacketCount> packets;
  for (const LeafPair& pair : pairs_) {
    for (const FlowId flow : pair.flows) packets[flow] = kOutageBurstPackets;
  }
  const auto& counts = facts_.sweep.counts;
  const std::size_t first = counts.size();
  if (!prober_.send(counts.empty() ? 0 : counts.back().round + 1, packets, kOutageBurstRate)) return std::nullopt;
  // A host that has stopped answering counts as silent, because the change may have disconnected it.
  std::set<FlowId> arrived;
  for (std::size_t i = first; i < counts.size(); ++i) {
    if (counts[i].received > 0) arrived.insert(counts[i].flow);
  }
  return arrived;
}

std::optional<std::string> OutageWatch::run(Millis time, Millis time_to_reroute) {
  const auto end = Clock::now() + time;
  std::map<const LeafPair*, Clock::time_point> silent_since;
  for (bool continues = !pairs_.empty(); continues; continues = Clock::now() < end || !silent_since.empty()) {
    const auto sent_at = Clock::now();
    const auto arrived = send_burst();
    if (!arrived) break;
    for (const LeafPair& pair : pairs_) {
      if (std::ranges::any_of(pair.flows, [&](FlowId flow) { return arrived->contains(flow); })) {
        silent_since.erase(&pair);
        continue;
      }
      // One burst alone is never enough, however long it took.
      const auto [since, is_first] = silent_since.try_emplace(&pair, sent_at);
      if (!is_first && Clock::now() - since->second >= time_to_reroute)
        return fmt::format("without it no probe from {} reached {}", inventory_[pair.from].name,
                           inventory_[pair.to].name);
    }
  }
  return std::nullopt;
}

}  // namespace starctl
