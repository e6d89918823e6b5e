#include "probes/flow_picker.h"

#include <algorithm>

namespace starctl {
namespace {

constexpr int kUnfit = 1'000'000;  // the cost of a port that must not be chosen
constexpr std::size_t kMaxCompared = 64;
// Several pairs of leaves are tried, because two leaves may have only one host under them, on two of its rails.
constexpr std::size_t kDrawsOfLeaves = 16;

}  // namespace

FlowPicker::FlowPicker(const SweepScope& sweep_scope, const std::vector<PortId>& ports, const Screening& screening,
                       std::mt19937& random)
    : sweep_scope_(sweep_scope), screening_(screening), random_(random) {
  const Inventory& inventory = sweep_scope.inventory();
  for (const PortId port : ports) {
    const PlaneId plane = inventory[cable_of(port)].plane;
    const DeviceId leaf = inventory[peer_of(port)].device;
    for (Group* group : {&planes_[plane], &rails_[plane][inventory[port].name]}) {
      group->ports.push_back(port);
      if (!group->under.contains(leaf) && !inventory[leaf].is_host()) group->leaves.push_back(leaf);
      group->under[leaf].push_back(port);
    }
  }
}

std::optional<Prober::Flow> FlowPicker::across(PortId arrival) {
  const Inventory& inventory = sweep_scope_.inventory();
  if (!planes_.contains(inventory[cable_of(arrival)].plane)) return std::nullopt;
  std::optional<Prober::Flow> flow;
  if (inventory.owner(arrival).is_host()) {
    flow = for_host_port(arrival, false);
  } else if (inventory.owner(peer_of(arrival)).is_host()) {
    flow = for_host_port(peer_of(arrival), true);
  } else {
    flow = for_uplink(arrival);
  }
  if (!flow) return std::nullopt;
  ++chosen_[peer_of(flow->from)];
  ++chosen_[flow->to];
  flow->planned_hops = sweep_scope_.topology_of(flow->from).switches_between(flow->from, flow->to).value_or(0);
  return flow;
}

std::size_t FlowPicker::chosen_across(PortId arrival) const {
  return chosen_.contains(arrival) ? chosen_.at(arrival) : 0;
}

// Prefers the port with the fewest flows. Each port has its own rate limit, so an even load keeps the sweep short.
std::optional<PortId> FlowPicker::least_used(const std::vector<PortId>& among, bool sends,
                                             const std::function<int(PortId)>& penalty) {
  std::optional<PortId> best;
  int best_cost = kUnfit;
  const std::size_t start = random_() % among.size();
  for (std::size_t step = 0; step < among.size() && (step < kMaxCompared || !best); ++step) {
    // A long list is sampled at random first, because neighbours in it are under the same leaf.
    const PortId port = among[among.size() > kMaxCompared && step < kMaxCompared ? random_() % among.size()
                                                                                 : (start + step) % among.size()];
    const bool has_obstacle = screening_.obstacles.contains(port);
    const int cost =
        penalty(port) + (has_obstacle ? 1000 : 0) + 2 * static_cast<int>(chosen_across(sends ? peer_of(port) : port));
    if (cost < best_cost) {
      best_cost = cost;
      best = port;
    }
  }
  return best;
}

// A port's flows alternate between its own rail, as in a job, and other rails. Within a rail, one uplink is always
// followed by the same downlink, so only flows between rails can tell those two cables apart.
std::optional<Prober::Flow> FlowPicker::for_host_port(PortId port, bool sends) {
  const Inventory& inventory = sweep_scope_.inventory();
  const Topology& topology = sweep_scope_.topology_of(port);
  const PlaneId plane = inventory[cable_of(port)].plane;
  const auto& siblings = planes_[plane].under[topology.far_device(port)];
  if (std::ranges::find(siblings, port) == siblings.end()) return std::nullopt;

  const bool wants_own_rail = chosen_across(sends ? peer_of(port) : port) % 2 == 0;
  const auto penalty = [&](PortId other) {
    if (inventory[other].device == inventory[port].device || !topology.switches_between(port, other)) return kUnfit;
    // Some flows stay under one leaf, where a faulty uplink cannot affect them.
    const bool same_leaf = topology.far_device(other) == topology.far_device(port);
    return (same_leaf ? 1 : 0) + (same_rail(inventory, port, other) && !wants_own_rail ? 1 : 0);
  };
  std::optional<PortId> other;
  if (wants_own_rail || screening_.has_separate_rails(plane))
    other = least_used(rails_[plane][inventory[port].name].ports, !sends, penalty);
  if (!other && !screening_.has_separate_rails(plane)) other = least_used(planes_[plane].ports, !sends, penalty);
  if (!other) return std::nullopt;
  return sends ? Prober::Flow{port, *other} : Prober::Flow{*other, port};
}

std::optional<Prober::Flow> FlowPicker::for_uplink(PortId arrival) {
  const Inventory& inventory = sweep_scope_.inventory();
  const PlaneId plane = inventory[cable_of(arrival)].plane;
  std::vector<const Group*> groups{&planes_[plane]};
  if (screening_.has_separate_rails(plane)) {
    groups.clear();
    for (const auto& [name, rail] : rails_[plane]) groups.push_back(&rail);
    std::shuffle(groups.begin(), groups.end(), random_);
  }
  for (std::size_t draw = 0; draw < kDrawsOfLeaves * groups.size(); ++draw) {
    const Group* group = groups[draw % groups.size()];
    const auto leaves = sweep_scope_.topology_of(arrival).leaves_across(arrival, group->leaves, random_());
    if (!leaves) continue;
    const auto from = least_used(group->under.at(leaves->first), true, [](PortId /*port*/) { return 0; });
    if (!from) continue;
    const auto elsewhere = [&](PortId port) { return inventory[port].device == inventory[*from].device ? kUnfit : 0; };
    if (const auto to = least_used(group->under.at(leaves->second), false, elsewhere)) return Prober::Flow{*from, *to};
  }
  return std::nullopt;
}

std::size_t FlowPicker::odds_against(const Prober::Flow& flow, PortId arrival) const {
  if (arrival == flow.to || arrival == peer_of(flow.from)) return 1;
  const auto path =
      fit_path(sweep_scope_.topology_of(arrival), flow.from, flow.to, std::vector<Hop>(flow.planned_hops));
  if (!path) return 1;
  for (const Crossing& crossing : path->crossings) {
    if (crossing.arrival == arrival) return static_cast<std::size_t>(std::lround(1 / crossing.share));
  }
  return 1;
}

}  // namespace starctl
