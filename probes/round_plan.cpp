#include "probes/round_plan.h"

#include <algorithm>
#include <cmath>

#include "evidence/device_facts.h"

namespace starctl {
namespace {

// A silent flow got no trace reply from its destination. It is the best evidence of a dead cable and needs few packets.
constexpr PacketCount kPacketsForSilentFlow = 50;
constexpr int kMaxSilentFlowsOfAPort = 6;

std::vector<PortId> arrivals_among(const Path& path, const std::set<PortId>& ports) {
  std::vector<PortId> arrivals;
  for (const Crossing& crossing : path.crossings) {
    if (ports.contains(crossing.arrival)) arrivals.push_back(crossing.arrival);
  }
  return arrivals;
}

}  // namespace

RoundPlan::RoundPlan(const Inventory& inventory, const ClusterFacts& facts, const Routes& routes,
                     const FabricFacts& fabric, const std::set<FlowId>& used)
    : inventory_(inventory), sweep_(facts.sweep), routes_(routes), used_(used) {
  for (const auto& [id, flow] : sweep_.flows) {
    if (flow.moved_in || facts[inventory[flow.from].device].lost || facts[inventory[flow.to].device].lost)
      unusable_.insert(id);
  }
  std::set<PortId> congested;
  for (const Congestion& queue : fabric.congestion) {
    if (queue.probes.lost > 0) congested.insert(peer_of(queue.port));
  }
  // A flow without a route dies before it reaches the cables of its assumed path.
  for (const MissingRoute& missing : fabric.missing_routes)
    unusable_.insert(missing.failed_flows.begin(), missing.failed_flows.end());
  for (const auto& [flow, path] : routes.paths) {
    if (unusable_.contains(flow)) continue;
    if (crosses_fault(inventory, path, fabric.faults)) across_faults_.insert(flow);
    const auto full_queues = arrivals_among(path, congested);
    if (!full_queues.empty()) through_queues_.insert(flow);
    for (const Crossing& crossing : path.crossings) {
      if (crossing.certain()) {
        // A full queue elsewhere on the path would hide what this cable does.
        if (full_queues.empty() || full_queues == std::vector{crossing.arrival})
          surely_across_[crossing.arrival].push_back(flow);
      } else if (!routes.screening.arrived.contains(flow) || across_faults_.contains(flow)) {
        perhaps_ending_at_[crossing.arrival].push_back(flow);
      } else if (!inventory.plane_of(crossing.arrival).is_adaptive()) {
        perhaps_across_[crossing.arrival].emplace_back(flow, crossing.share);
      }
    }
  }
}

std::vector<FlowId> RoundPlan::healthy_flows_for(const Demand& demand) const {
  const auto has_obstacle = [&](PortId end) {
    return cable_of(end) != cable_of(demand.arrival) && routes_.screening.obstacles.contains(end);
  };
  auto flows = any_flows_for(demand);
  std::erase_if(flows, [&](FlowId flow) {
    return has_obstacle(sweep_.flows.at(flow).from) || has_obstacle(sweep_.flows.at(flow).to);
  });
  return flows;
}

std::vector<FlowId> RoundPlan::flows_for(const Demand& demand) const {
  auto flows = healthy_flows_for(demand);
  if (flows.empty()) flows = any_flows_for(demand);
  if (!flows.empty() || !demand.suspect) return flows;
  // Tracing has found no new flow that surely crosses the cable, for example because its counters are too busy.
  flows = new_flows_in(perhaps_ending_at_, demand);
  std::erase_if(flows, [&](FlowId flow) { return through_queues_.contains(flow); });
  return flows;
}

std::vector<FlowId> RoundPlan::new_flows_in(const FlowsByPort& among, const Demand& demand) const {
  const std::uint32_t round = sweep_.counts.empty() ? 0 : sweep_.counts.back().round + 1;
  auto flows = among.contains(demand.arrival) ? among.at(demand.arrival) : std::vector<FlowId>();
  std::erase_if(flows, [&](FlowId flow) {
    return used_.contains(flow) || (demand.wants_new_traces && sweep_.flows.at(flow).round < round);
  });
  return flows;
}

std::vector<FlowId> RoundPlan::any_flows_for(const Demand& demand) const {
  const bool has_sure_flows = surely_across_.contains(demand.arrival);
  if (demand.suspect) return new_flows_in(has_sure_flows ? surely_across_ : perhaps_ending_at_, demand);
  auto flows = has_sure_flows ? surely_across_.at(demand.arrival) : std::vector<FlowId>();
  std::erase_if(flows, [&](FlowId flow) { return across_faults_.contains(flow); });
  return flows;
}

// Host cables are served first, because their flows cross most inter-switch links anyway.
std::set<FlowId> RoundPlan::choose(std::vector<Demand> demands) const {
  std::stable_partition(demands.begin(), demands.end(),
                        [&](const Demand& each) { return inventory_.owner(peer_of(each.arrival)).is_host(); });

  std::set<FlowId> chosen;
  std::map<PortId, int> load;
  for (const Demand& demand : demands) {
    auto flows = flows_for(demand);
    const auto cost = [&](FlowId flow) {
      return std::tuple(!chosen.contains(flow), used_.contains(flow), load[sweep_.flows.at(flow).from]);
    };
    std::ranges::stable_sort(flows, [&](FlowId a, FlowId b) { return cost(a) < cost(b); });
    flows.resize(std::min(flows.size(), demand.flows));
    for (const FlowId flow : flows) {
      if (chosen.insert(flow).second) ++load[sweep_.flows.at(flow).from];
    }
  }
  return chosen;
}

// If no flow is known to take a certain member of a bundle, send enough flows that some must take it.
void RoundPlan::allot_to_bundles(const std::vector<Demand>& demands, std::map<FlowId, PacketCount>& packets) const {
  constexpr double kMargin = 1.25;
  for (const Demand& demand : demands) {
    if (demand.suspect || !perhaps_across_.contains(demand.arrival) || !flows_for(demand).empty()) continue;
    std::vector<FlowId> flows;
    double expected = 0;
    for (const auto& [flow, share] : perhaps_across_.at(demand.arrival)) {
      if (used_.contains(flow) || expected >= kMargin * kFlowsThatReachAMember) continue;
      flows.push_back(flow);
      expected += share;
    }
    if (expected < kFlowsThatReachAMember) continue;
    const auto each = static_cast<PacketCount>(std::ceil(kMargin * demand.packets / expected));
    for (const FlowId flow : flows) packets[flow] = std::max(packets[flow], each);
  }
}

std::map<FlowId, PacketCount> RoundPlan::allot(const std::vector<Demand>& demands) const {
  const std::set<FlowId> chosen = choose(demands);
  std::map<FlowId, PacketCount> packets;
  for (const Demand& demand : demands) {
    auto flows = flows_for(demand);
    std::erase_if(flows, [&](FlowId flow) { return !chosen.contains(flow); });
    // A silent flow would take its share of the packets and cover nothing.
    const auto is_silent = [&](FlowId flow) { return !routes_.screening.arrived.contains(flow); };
    if (!demand.suspect && !std::ranges::all_of(flows, is_silent)) std::erase_if(flows, is_silent);
    const auto count = static_cast<PacketCount>(flows.size());
    for (const FlowId flow : flows) packets[flow] = std::max(packets[flow], (demand.packets + count - 1) / count);
  }
  allot_to_bundles(demands, packets);

  std::map<PortId, int> silent_flows;
  for (const auto& [id, flow] : sweep_.flows) {
    if (flow.trace.round_trip || !flow.trace.error.empty() || used_.contains(id) || packets.contains(id) ||
        unusable_.contains(id))
      continue;
    if (++silent_flows[flow.from] <= kMaxSilentFlowsOfAPort) packets[id] = kPacketsForSilentFlow;
  }
  return packets;
}

}  // namespace starctl
