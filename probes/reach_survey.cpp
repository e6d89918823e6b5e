#include "probes/reach_survey.h"

#include <algorithm>
#include <cmath>

#include "diagnose/locator.h"
#include "diagnose/route_tables.h"
#include "evidence/device_facts.h"

namespace starctl {
namespace {

// With this many flows across a cable, a fault that drops 5% of its flows is found 19 times in 20.
constexpr double kFlowsAcrossACable = 60;
// Up to this many ports, all pairs are tried. With more, each port sends to kSampledPeers others.
constexpr std::size_t kMaxPortsForAllPairs = 256;
constexpr std::size_t kSampledPeers = 64;
constexpr std::size_t kMaxFlowsOfAPort = 1024;
constexpr std::size_t kMaxGapsAimedAt = 64;  // a gap is a destination that a routing table has no route to
constexpr std::size_t kFlowsForEachWayToAGap = 8;
constexpr std::size_t kMaxFailuresTaken = 24;
constexpr std::size_t kMaxFailuresOfAPort = 6;
constexpr double kSettledSuspect = 0.99;

// Propagates the flows to one leaf, starting at the farthest switches. Each splits them evenly over its next hops.
void spread_towards(const Topology& topology, DeviceId leaf, const std::map<DeviceId, double>& sources,
                    std::vector<double>& load) {
  std::map<std::pair<int, DeviceId>, double, std::greater<>> waiting;
  for (const auto& [source, flows] : sources) waiting[{topology.distance(leaf, source), source}] = flows;
  for (; !waiting.empty(); waiting.erase(waiting.begin())) {
    const auto [distance, device] = waiting.begin()->first;
    const auto next = topology.next_hops_to(device, leaf);
    for (const PortId uplink : next) {
      const double share = waiting.begin()->second / static_cast<double>(next.size());
      load[index_of(peer_of(uplink))] += share;
      waiting[{distance - 1, topology.far_device(uplink)}] += share;
    }
  }
}

// Assumes that the flows are hashed evenly over the shortest paths. Returns how many are expected on the least used
// direction of any cable that they can cross.
double fewest_flows_across(const Topology& topology, const std::vector<Prober::Flow>& flows) {
  std::vector<double> load(topology.inventory().port_count());
  std::map<DeviceId, std::map<DeviceId, double>> by_last_leaf;
  for (const Prober::Flow& flow : flows) {
    ++load[index_of(flow.to)];
    if (peer_of(flow.from) == flow.to) continue;
    ++load[index_of(peer_of(flow.from))];
    ++by_last_leaf[topology.far_device(flow.to)][topology.far_device(flow.from)];
  }
  for (const auto& [leaf, sources] : by_last_leaf) spread_towards(topology, leaf, sources, load);
  std::erase(load, 0.0);
  return load.empty() ? 0 : *std::ranges::min_element(load);
}

}  // namespace

ReachSurvey::Groups ReachSurvey::groups_of(const std::vector<PortId>& ports) const {
  const Screening screening = screen_flows(inventory_, facts_.sweep);
  Groups groups;
  for (const PortId port : ports) {
    const PlaneId plane = inventory_[cable_of(port)].plane;
    if (!screening.obstacles.contains(port))
      groups[{plane, screening.has_separate_rails(plane) ? inventory_[port].name : ""}].push_back(port);
  }
  return groups;
}

void ReachSurvey::add_flow(PortId from, PortId to, std::vector<Prober::Flow>& flows) const {
  if (inventory_.device_at(from) == inventory_.device_at(to)) return;
  if (const auto hops = sweep_scope_.topology_of(from).switches_between(from, to)) flows.push_back({from, to, *hops});
}

// Each port sends to the ports that follow it in a random ring, so that all send and receive equally.
void ReachSurvey::add_pairs(Group group, std::vector<Prober::Flow>& flows) {
  std::shuffle(group.begin(), group.end(), random_);
  const std::size_t peers = group.size() > kMaxPortsForAllPairs ? kSampledPeers : group.size() - 1;
  std::vector<Prober::Flow> once;
  for (std::size_t from = 0; from < group.size(); ++from) {
    for (std::size_t step = 1; step <= peers; ++step) add_flow(group[from], group[(from + step) % group.size()], once);
  }
  if (once.empty()) return;
  const double fewest = fewest_flows_across(sweep_scope_.topology_of(group.front()), once);
  const auto repeats =
      std::min(static_cast<std::size_t>(std::ceil(kFlowsAcrossACable / fewest - 1e-9)), kMaxFlowsOfAPort / peers);
  for (std::size_t i = 0; i < repeats; ++i) flows.insert(flows.end(), once.begin(), once.end());
  if (times_run_ > 0) return;

  const auto across = static_cast<std::uint64_t>(std::lround(fewest * static_cast<double>(repeats)));
  summary_.fewest_flows_across = summary_.pairs == 0 ? across : std::min(across, summary_.fewest_flows_across);
  summary_.pairs += once.size();
  std::map<DeviceId, std::size_t> ports_of_host;
  for (const PortId port : group) ++ports_of_host[inventory_.device_at(port)];
  if (peers == group.size() - 1) {
    summary_.possible_pairs += once.size();
    return;
  }
  for (const auto& [host, own] : ports_of_host) summary_.possible_pairs += own * (group.size() - own);
}

void ReachSurvey::aim_at_gaps(const Group& group, std::vector<Prober::Flow>& flows) {
  const std::set<PortId> members(group.begin(), group.end());
  const auto some_of = [&](const std::set<PortId>& destinations, std::size_t count) {
    std::vector<PortId> own;
    std::set_intersection(destinations.begin(), destinations.end(), members.begin(), members.end(),
                          std::back_inserter(own));
    std::shuffle(own.begin(), own.end(), random_);
    own.resize(std::min(own.size(), count));
    return own;
  };
  for (const auto& [from, destinations] : gaps_of_hosts(sweep_scope_, facts_.sweep)) {
    if (!members.contains(from)) continue;
    for (const PortId to : some_of(destinations, kMaxGapsAimedAt)) add_flow(from, to, flows);
  }
  auto gaps = gaps_of_switches(sweep_scope_, facts_.sweep);
  std::erase_if(gaps, [](const auto& each) { return each.second.empty(); });
  const Topology& topology = sweep_scope_.topology_of(group.front());
  for (const auto& [device, destinations] : gaps) {
    for (const PortId to : some_of(destinations, std::max<std::size_t>(kMaxGapsAimedAt / gaps.size(), 1))) {
      // The sources nearest to the switch, of those whose shortest paths can pass it.
      const DeviceId last = topology.far_device(to);
      std::map<int, Group> by_distance;
      for (const PortId from : group) {
        const DeviceId first = topology.far_device(from);
        if (inventory_.device_at(from) != inventory_.device_at(to) &&
            topology.distance(first, device) + topology.distance(last, device) == topology.distance(first, last))
          by_distance[topology.distance(first, device)].push_back(from);
      }
      if (by_distance.empty()) continue;
      const auto& [distance, sources] = *by_distance.begin();
      const std::size_t next_hops =
          distance == 0 ? 1 : topology.uplinks_of(topology.far_device(sources.front())).size() * distance;
      for (std::size_t i = 0; i < kFlowsForEachWayToAGap * next_hops; ++i)
        add_flow(sources[random_() % sources.size()], to, flows);
    }
  }
}

bool ReachSurvey::run(const std::vector<PortId>& ports, const std::vector<DeviceId>& switches) {
  const auto groups = groups_of(ports);
  if (times_run_ == 0) {
    // If all pairs are tried, the hosts' routing tables are not needed: each host looks up every peer anyway.
    std::set<DeviceId> devices(switches.begin(), switches.end());
    for (const auto& [key, group] : groups) {
      if (group.size() <= kMaxPortsForAllPairs || inventory_.plane_of(group.front()).transport == Transport::infiniband)
        continue;
      for (const PortId port : group) devices.insert(inventory_.device_at(port));
    }
    if (!prober_.read_route_tables({devices.begin(), devices.end()})) return false;
  }
  const bool has_tunnels = !read_routes(sweep_scope_, facts_).planes_that_hide_hops.empty();
  std::vector<Prober::Flow> flows;
  for (const auto& [key, group] : groups) {
    add_pairs(group, flows);
    // In an overlay network the spines correctly have no routes to the hosts.
    if (!has_tunnels || group.size() > kMaxPortsForAllPairs) aim_at_gaps(group, flows);
  }
  ++times_run_;
  summary_.survey_flows += flows.size();
  const auto failed = prober_.survey(flows);
  if (!failed) return false;
  failures_.insert(failures_.end(), failed->begin(), failed->end());
  std::shuffle(failures_.begin(), failures_.end(), random_);
  return true;
}

bool ReachSurvey::may_be_explained(const Prober::Failure& failure, const FabricFacts& fabric,
                                   bool only_confirmed) const {
  const Prober::Flow& flow = failure.flow;
  for (const MissingRoute& missing : fabric.missing_routes) {
    if (missing.dead_flows > 0 && missing.source.value_or(flow.from) == flow.from &&
        failure.was_sent == !missing.source && std::ranges::binary_search(missing.destinations, flow.to))
      return true;
  }
  const auto path =
      fit_path(sweep_scope_.topology_of(flow.from), flow.from, flow.to, std::vector<Hop>(flow.planned_hops));
  if (!path || !failure.was_sent) return false;
  auto faults = fabric.faults;
  std::erase_if(faults, [&](const LocatedFault& fault) {
    return only_confirmed && (!fault.confirmed || fault.suspect.probability < kSettledSuspect);
  });
  return crosses_fault(inventory_, *path, faults) ||
         std::ranges::any_of(fabric.congestion, [&](const Congestion& queue) {
           return queue.probes.lost > 0 && share_through(inventory_, *path, cable_of(queue.port)) > 0;
         });
}

std::vector<Prober::Flow> ReachSurvey::take_failures(const FabricFacts& fabric) {
  std::vector<Prober::Flow> taken;
  std::map<PortId, std::size_t> of_port;
  std::set<std::pair<PortId, PortId>> unsent;
  std::size_t sent = 0;
  std::erase_if(failures_, [&](const Prober::Failure& failure) {
    const auto [from, to] = std::pair(failure.flow.from, failure.flow.to);
    if (facts_[inventory_.device_at(from)].lost || facts_[inventory_.device_at(to)].lost) return true;
    // Always follow up a flow that could not be sent. It costs no packets, and shows a route that its host lacks.
    if (!failure.was_sent) {
      if (!may_be_explained(failure, fabric, true) && unsent.emplace(from, to).second) taken.push_back(failure.flow);
      return true;
    }
    if (sent >= kMaxFailuresTaken || std::max(of_port[peer_of(from)], of_port[to]) >= kMaxFailuresOfAPort ||
        may_be_explained(failure, fabric, true))
      return false;
    ++sent;
    ++of_port[peer_of(from)];
    ++of_port[to];
    taken.push_back(failure.flow);
    return true;
  });
  return taken;
}

SweepSummary ReachSurvey::summary(const FabricFacts& fabric) const {
  std::set<PortId> sources;
  for (const Prober::Failure& failure : failures_) {
    if (!sources.contains(failure.flow.from) && !may_be_explained(failure, fabric, false))
      sources.insert(failure.flow.from);
  }
  SweepSummary summary = summary_;
  summary.unexplained = name_ports(inventory_, {sources.begin(), sources.end()});
  return summary;
}

}  // namespace starctl
