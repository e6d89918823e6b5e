// Finds the hosts and switches that have no route to a destination, so that their loss is not blamed on a cable.
//
// A host reports a missing route itself, when it tries to send. For a switch, each probed address is looked up in its
// routing tables (route_tables.cpp). A gap (no route) is only a suspicion, because a tunnel or a bridge forwards
// without such routes: if any flow arrived through a gap, that switch's tables are ignored. A flow that never arrived
// is attributed to the first switch on its path that has a gap, and its observations are removed.
//
// Routes spread outwards from the destination's leaf, so one fault leaves gaps on many switches. The blame therefore
// moves towards the destination while all next hops lack the route too. If all of that leaf's neighbours lack it, the
// leaf is not announcing it. A gap that traffic avoids is also reported, unless the switch does not serve that rail.
#include <algorithm>

#include "diagnose/assessment_steps.h"
#include "diagnose/fault_evidence.h"
#include "diagnose/route_tables.h"

namespace starctl {
namespace {

class RouteGaps {
 public:
  RouteGaps(const SweepScope& sweep_scope, const SweepEvidence& sweep, const Routes& routes)
      : sweep_scope_(sweep_scope), inventory_(sweep_scope.inventory()), gaps_(gaps_of_switches(sweep_scope, sweep)) {
    for (const auto& [id, path] : routes.paths) {
      if (!routes.screening.arrived.contains(id) || sweep.flows.at(id).moved_in) continue;
      for (const Crossing& crossing : path.crossings) {
        const DeviceId device = inventory_.device_at(crossing.arrival);
        if (lacks(device, sweep.flows.at(id).to) && surely_crosses(inventory_, path, device)) gaps_.erase(device);
      }
    }
    std::erase_if(gaps_, [&](const auto& entry) {
      return inventory_[entry.first].role != Role::leaf && !entry.second.empty() &&
             routes.planes_that_hide_hops.contains(inventory_[cable_of(*entry.second.begin())].plane);
    });
  }

  const std::map<DeviceId, std::set<PortId>>& all() const { return gaps_; }

  bool lacks(DeviceId device, PortId destination) const {
    return gaps_.contains(device) && gaps_.at(device).contains(destination);
  }

  // The first switch on the path that lacks the route, preferring one that the flow is known to reach.
  std::optional<DeviceId> first_on(const Path& path) const {
    std::optional<DeviceId> first;
    for (auto crossing = path.crossings.rbegin(); crossing != path.crossings.rend(); ++crossing) {
      const DeviceId device = inventory_.device_at(crossing->arrival);
      if (!lacks(device, path.destination())) continue;
      if (surely_crosses(inventory_, path, device)) return device;
      if (!first) first = device;
    }
    return first;
  }

  // The switch where the gap starts. A switch cannot learn a route that all of its next hops lack.
  DeviceId origin_of(DeviceId device, PortId destination) const {
    const Topology& topology = sweep_scope_.topology_of(destination);
    const DeviceId leaf = topology.far_device(destination);
    const auto all_lack = [&](const std::set<DeviceId>& devices) {
      return std::ranges::all_of(devices, [&](DeviceId each) { return lacks(each, destination); });
    };
    const auto neighbours_of = [&](DeviceId from, int distance) {
      std::set<DeviceId> neighbours;
      for (const PortId uplink : topology.uplinks_of(from)) {
        if (topology.distance(leaf, topology.far_device(uplink)) == distance)
          neighbours.insert(topology.far_device(uplink));
      }
      return neighbours;
    };
    for (int distance = topology.distance(leaf, device); distance > 0; --distance) {
      const auto next = neighbours_of(device, distance - 1);
      if (!all_lack(next)) break;
      device = *next.begin();
    }
    const auto around_leaf = neighbours_of(leaf, 1);
    return around_leaf.contains(device) && around_leaf.size() > 1 && all_lack(around_leaf) ? leaf : device;
  }

 private:
  const SweepScope& sweep_scope_;
  const Inventory& inventory_;
  std::map<DeviceId, std::set<PortId>> gaps_;
};

void add_destination(PortId destination, MissingRoute& missing) {
  const auto place = std::ranges::lower_bound(missing.destinations, destination);
  if (place == missing.destinations.end() || *place != destination) missing.destinations.insert(place, destination);
}

void add_hosts(const Inventory& inventory, const SweepEvidence& sweep, const Routes& routes, FabricFacts& fabric) {
  std::map<PortId, MissingRoute> by_source;
  for (const FlowId id : routes.screening.without_route) {
    const TracedFlow& flow = sweep.flows.at(id);
    MissingRoute& missing = by_source[flow.from];
    missing.device = inventory.device_at(flow.from);
    missing.source = flow.from;
    add_destination(flow.to, missing);
    missing.surely_through = ++missing.dead_flows;
    missing.failed_flows.push_back(id);
  }
  for (auto& [source, missing] : by_source) fabric.missing_routes.push_back(std::move(missing));
}

// Rails may be routed separately on purpose, so a gap counts only if the switch has another route to the same rail.
bool serves_rail_of(const SweepScope& sweep_scope, const SweepEvidence& sweep, const RouteGaps& gaps, DeviceId device,
                    PortId destination) {
  const Inventory& inventory = sweep_scope.inventory();
  return std::ranges::any_of(sweep.addresses, [&](const auto& other) {
    return sweep_scope.must_measure(cable_of(other.first)) && same_rail(inventory, other.first, destination) &&
           inventory[cable_of(other.first)].plane == inventory[cable_of(destination)].plane &&
           !gaps.lacks(device, other.first);
  });
}

}  // namespace

void set_aside_missing_routes(const SweepScope& sweep_scope, const SweepEvidence& sweep, const Routes& routes,
                              std::vector<Observation>& observations, FabricFacts& fabric) {
  const Inventory& inventory = sweep_scope.inventory();
  add_hosts(inventory, sweep, routes, fabric);
  if (sweep.route_tables.empty()) return;
  const RouteGaps gaps(sweep_scope, sweep, routes);
  std::map<DeviceId, MissingRoute> by_switch;
  const auto entry_for = [&](DeviceId device, PortId destination) -> MissingRoute& {
    const DeviceId origin = gaps.origin_of(device, destination);
    MissingRoute& missing = by_switch.try_emplace(origin, MissingRoute{origin}).first->second;
    if (!gaps.lacks(origin, destination)) missing.is_unannounced = true;
    add_destination(destination, missing);
    return missing;
  };

  std::set<FlowId> dead;
  const auto add_if_unrouted = [&](FlowId flow, const Path& path) {
    const auto where = routes.screening.arrived.contains(flow) ? std::nullopt : gaps.first_on(path);
    if (!where || !dead.insert(flow).second) return;
    MissingRoute& missing = entry_for(*where, path.destination());
    ++missing.dead_flows;
    missing.surely_through += surely_crosses(inventory, path, *where) ? 1 : 0;
    missing.failed_flows.push_back(flow);
  };
  for (const Observation& seen : observations) add_if_unrouted(seen.flow, *seen.path);
  // Screening assumed that a port which nothing reaches has a firewall, so its flows are not among the observations.
  for (const FlowId id : routes.screening.set_aside) {
    const TracedFlow& flow = sweep.flows.at(id);
    if (!flow.trace.error.empty() || !routes.screening.obstacles.contains(flow.to) ||
        !same_rail(inventory, flow.from, flow.to))
      continue;
    const Topology& topology = sweep_scope.topology_of(flow.to);
    const std::vector<Hop> unknown_hops(topology.switches_between(flow.from, flow.to).value_or(0));
    if (const auto path = fit_path(topology, flow.from, flow.to, unknown_hops)) add_if_unrouted(id, *path);
  }
  std::erase_if(observations, [&](const Observation& seen) { return dead.contains(seen.flow); });

  for (const auto& [device, destinations] : gaps.all()) {
    fabric.routes_checked.insert(device);
    std::map<std::string_view, bool> serves_rail;
    for (const PortId destination : destinations) {
      const auto [serves, is_new] = serves_rail.try_emplace(inventory[destination].name);
      if (is_new) serves->second = serves_rail_of(sweep_scope, sweep, gaps, device, destination);
      if (serves->second) entry_for(device, destination);
    }
  }
  for (auto& [device, missing] : by_switch) fabric.missing_routes.push_back(std::move(missing));
}

void weigh_missing_route(const Inventory& inventory, const FabricFacts& fabric, LocatedFault& fault) {
  if (!fault.only_towards || fault.only_large || fault.affected.lost < fault.affected.sent) return;
  const DeviceId sender = inventory.device_at(peer_of(*fault.only_towards));
  if (inventory[sender].is_host() || fabric.routes_checked.contains(sender) ||
      inventory.plane_of(*fault.only_towards).transport == Transport::infiniband)
    return;
  fault.may_be_a_route = true;
  admit_alternative(sender, fault);
}

}  // namespace starctl
