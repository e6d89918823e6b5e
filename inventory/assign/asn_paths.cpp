#include "inventory/assign/asn_paths.h"

#include <deque>
#include <set>

namespace starctl {
namespace {

using NeighbourSets = std::map<DeviceId, std::set<DeviceId>>;

// Spreads a route from `origin`. Returns each switch that learns it, with the neighbour that it learns it from.
std::map<DeviceId, DeviceId> spread_route(const Inventory& plan, const NeighbourSets& graph, DeviceId origin,
                                          bool rejects_own_asn) {
  std::map<DeviceId, DeviceId> learnt = {{origin, origin}};
  const auto path_has = [&](DeviceId last, std::optional<Asn> asn) {
    while (last != origin && plan[last].asn != asn) last = learnt.at(last);
    return plan[last].asn == asn;
  };
  for (std::deque<DeviceId> senders = {origin}; !senders.empty(); senders.pop_front()) {
    for (const DeviceId next : graph.at(senders.front())) {
      if (learnt.contains(next) || (rejects_own_asn && path_has(senders.front(), plan[next].asn))) continue;
      learnt[next] = senders.front();
      senders.push_back(next);
    }
  }
  return learnt;
}

}  // namespace

std::optional<std::pair<DeviceId, DeviceId>> find_pair_cut_by_asns(const Inventory& plan, PlaneId plane) {
  NeighbourSets graph;
  std::set<DeviceId> leaves;
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (plan[cable_of(port)].plane != plane || plan.owner(port).is_host()) continue;
    std::set<DeviceId>& neighbours = graph[plan.device_at(port)];
    if (plan.is_uplink(cable_of(port))) neighbours.insert(plan.device_at(peer_of(port)));
    if (!plan.is_uplink(cable_of(port))) leaves.insert(plan.device_at(port));
  }
  std::map<std::optional<Asn>, int> users;
  for (const auto& [id, neighbours] : graph) ++users[plan[id].asn];
  // Leaves with the same neighbours, and an ASN of their own, reach the same switches.
  std::set<std::set<DeviceId>> tried;
  for (const DeviceId origin : leaves) {
    if (users[plan[origin].asn] == 1 && !tried.insert(graph.at(origin)).second) continue;
    const auto learnt = spread_route(plan, graph, origin, true);
    for (const auto& [cabled, from] : spread_route(plan, graph, origin, false)) {
      if (leaves.contains(cabled) && !learnt.contains(cabled)) return std::pair(origin, cabled);
    }
  }
  return std::nullopt;
}

}  // namespace starctl
