// Turns a sweep's traces and packet counts into a result for each cable. The order matters: loss that has a known cause
// is removed before the rest is blamed on a part.
// 1. Drop the flows that fail because of a host, such as its firewall (flow_screening.cpp).
// 2. Fit each trace to the planned cabling. This gives the flow's path, a miswiring, or a path that is not in the plan.
// 3. Remove the loss that missing routes and full queues explain (missing_routes.cpp, congestion.cpp).
// 4. Locate the remaining loss (locator.cpp), and test each suspect (fault_evidence.cpp).
// 5. Locate reordering, duplicates and delay with the same locator.
// 6. Count the packets that crossed each cable. Use port counters where paths are not known (port_counters.cpp).
// 7. For each cable that carried too few probes, say why and what to do.
#include "diagnose/assessment.h"

#include <algorithm>

#include "core/text.h"
#include "diagnose/address_book.h"
#include "diagnose/assessment_steps.h"
#include "diagnose/fault_evidence.h"
#include "diagnose/locator.h"
#include "evidence/device_facts.h"

namespace starctl {
namespace {

// Returns false if neither the plan nor a miswiring explains the flow's trace.
bool add_route(const SweepScope& sweep_scope, FlowId id, const TracedFlow& flow, std::vector<Hop> hops,
               Routes& routes) {
  const Topology& topology = sweep_scope.topology_of(flow.from);
  const auto planned = static_cast<std::size_t>(topology.switches_between(flow.from, flow.to).value_or(0));
  const bool adaptive = sweep_scope.inventory().plane_of(flow.from).is_adaptive();
  for (const PortId entry : flow.forwarded) hops.push_back({sweep_scope.inventory()[entry].device, entry});
  if (auto path = adaptive ? std::nullopt : fit_path(topology, flow.from, flow.to, hops)) {
    routes.paths[id] = std::move(*path);
    return true;
  }
  // A trace does not show switches that bridge. Under adaptive routing, the next packet may take another path.
  if (adaptive || hops.size() < planned) {
    if (auto path = fit_path(topology, flow.from, flow.to, std::vector<Hop>(planned)))
      routes.paths[id] = std::move(*path);
    return true;
  }
  std::vector<std::string> names;
  names.reserve(hops.size());
  for (const Hop& hop : hops) names.push_back(hop.device ? sweep_scope.inventory()[*hop.device].name : "*");
  // A flow that never arrived may have been on a detour, so its last hop does not prove a miswiring.
  if (!flow.trace.round_trip) hops.emplace_back();
  if (const auto wrong = find_miswiring(topology, flow.from, flow.to, hops)) {
    note_miswiring(*wrong, routes.miswirings);
    return true;
  }
  routes.strays.try_emplace(flow.from, join(names, " > "));
  return false;
}

PacketTally& of_size(DirectionTally& tally, const Observation& seen) { return seen.large ? tally.large : tally.small; }

std::vector<RoundTrip> round_trips_of(const SweepEvidence& sweep, const Routes& routes) {
  std::vector<RoundTrip> trips;
  for (const auto& [id, path] : routes.paths) {
    const TracedFlow& flow = sweep.flows.at(id);
    if (flow.trace.round_trip && !flow.moved_in)
      trips.push_back(
          {id, &path, false, flow.round, kSmallProbeBytes, static_cast<float>(flow.trace.round_trip->count())});
  }
  return trips;
}

std::vector<Observation> observations_in(const SweepEvidence& sweep, const Routes& routes) {
  std::vector<Observation> observations;
  for (const CountRecord& count : sweep.counts) {
    const auto path = routes.paths.find(count.flow);
    if (path == routes.paths.end() || !is_cable_evidence(count) || !has_known_path(count, sweep)) continue;
    const bool large = count.ip_bytes > kSmallProbeBytes;
    const PacketTally packets{count.sent, count.sent - count.received};
    observations.push_back({count.flow, &path->second, large, count.round, packets, &count.pattern});
  }
  return observations;
}

// Keeps only the rounds with loss, because the clean rounds would hide an intermittent fault.
std::vector<Observation> of_lossy_rounds(std::vector<Observation> observations) {
  std::set<std::uint32_t> lossy;
  for (const Observation& seen : observations) {
    if (seen.packets.lost > 0) lossy.insert(seen.round);
  }
  std::erase_if(observations, [&](const Observation& seen) { return !lossy.contains(seen.round); });
  return observations;
}

std::vector<LocatedFault> faults_in(const Inventory& inventory, const SweepEvidence& sweep,
                                    const std::vector<Observation>& all, const FabricFacts& fabric) {
  const auto observations = fabric.settings.probe_for ? of_lossy_rounds(all) : all;
  auto faults = gather_evidence(inventory, observations, locate_loss(inventory, observations).faults, {},
                                fabric.settings.max_loss, Proof::repeated);
  for (LocatedFault& fault : faults) {
    weigh_congestion(inventory, sweep, observations, fault);
    weigh_missing_route(inventory, fabric, fault);
  }
  weigh_ambiguous_faults(inventory, sweep, observations, faults);
  return faults;
}

void tally_cables(const Inventory& inventory, const std::vector<Observation>& observations, FabricFacts& fabric) {
  for (const Observation& seen : observations) {
    const bool is_clear = !crosses_fault(inventory, *seen.path, fabric.faults);
    for (const Crossing& crossing : seen.path->crossings) {
      if (!crossing.certain()) continue;
      CableMeasurement& cable = fabric.cables[index_of(cable_of(crossing.arrival))];
      of_size(cable.all.at(index_of(crossing.arrival) % 2), seen) += seen.packets;
      if (is_clear) of_size(cable.clear.at(index_of(crossing.arrival) % 2), seen) += seen.packets;
      if (is_clear && !seen.large && seen.lost_all())
        fabric.unexplained_dead_flows[cable_of(crossing.arrival)].push_back(seen.flow);
    }
  }
}

std::optional<Error> disturbance_of(CableId cable, const Inventory& inventory, const ClusterFacts& facts,
                                    const FabricFacts& fabric, bool do_flows_move) {
  for (const Congestion& queue : fabric.congestion) {
    if (cable_of(queue.port) == cable && queue.probes.lost > 0)
      return Error{fmt::format("the probes are dropped by the full queue of {}, not by a bad cable",
                               inventory.target_of(queue.port)),
                   "See fabric.congestion for the hosts that send, and probe again under less load."};
  }
  if (do_flows_move)
    return Error{"flows kept moving to other paths while they were probed, or took a path that is not in the plan",
                 "Look for flapping routes, a changing hash seed, or a cable that is missing from the sheet. If the "
                 "plane uses adaptive routing, set `routing: adaptive`."};
  for (const PortId end : ends_of(cable)) {
    if (bond_members_of(inventory, facts.sweep, end).size() > 1)
      return Error{
          "it is a member of a bond, and too few flows are known to take it",
          "Check that the bond hashes UDP ports (xmit_hash_policy layer3+4), and that its switches can be read."};
  }
  return std::nullopt;
}

Error obstacle_for(CableId cable, const SweepScope& sweep_scope, const ClusterFacts& facts, const Routes& routes) {
  const Inventory& inventory = sweep_scope.inventory();
  const Plane& plane = inventory[inventory[cable].plane];
  for (const PortId end : ends_of(cable)) {
    if (!inventory.owner(end).is_host()) continue;
    const auto opened = facts.sweep.ports.find(end);
    if (const auto& lost = facts[inventory[end].device].lost) return *lost;
    if (opened != facts.sweep.ports.end() && !opened->second.empty()) return {opened->second};
    if (routes.screening.obstacles.contains(end)) return routes.screening.obstacles.at(end);
  }
  const auto& ports = sweep_scope.host_ports();
  if (std::ranges::all_of(ports, [&](PortId port) { return inventory[port].device == inventory[ports[0]].device; }))
    return {"there is no second host to probe with", "Choose two or more working hosts."};
  if (!inventory.is_uplink(cable))
    return {"too few probes passed between it and another host along planned paths",
            "See fabric.path, and check that the plan connects it to a working host."};
  if (!sweep_scope.lies_between_hosts(cable))
    return {"it lies on no shortest path between two hosts", "Test it from the switches, or correct the sheet."};
  if (plane.is_adaptive())
    return {"adaptive routing hides flow paths, and its port counters were not read or show too little traffic",
            "Check that `starctl probe links` reads both ends, or raise the sweep's `packets`."};
  if (plane.transport == Transport::infiniband)
    return {"the forwarding tables that were read route no flow across it",
            "Check the subnet manager's routing engine, and that the subnet can be scanned."};
  if (routes.planes_that_hide_hops.contains(inventory[cable].plane))
    return {"a tunnel or bridging hides it from traces, and its ports' counters showed no flow across it",
            "Check that the switches can be logged in to, and that it is in the ECMP group of the underlay."};
  return {"no flow was traced across it",
          "Check that it is in the ECMP group (is its BGP session up?), that the switches hash on UDP "
          "ports, and that they answer traces or can be logged in to."};
}

}  // namespace

Routes read_routes(const SweepScope& sweep_scope, const ClusterFacts& facts) {
  Routes routes{screen_flows(sweep_scope.inventory(), facts.sweep)};
  const AddressBook book(sweep_scope.inventory(), facts);
  routes.planes_that_hide_hops = book.planes_that_hide_hops();
  const auto leaf_of = [&](const TracedFlow& flow) { return sweep_scope.inventory().device_at(peer_of(flow.to)); };
  std::set<DeviceId> misrouted_leaves;
  for (const auto& [id, flow] : facts.sweep.flows) {
    if (routes.screening.set_aside.contains(id)) continue;
    if (!add_route(sweep_scope, id, flow, book.hops_of(flow), routes) && !flow.trace.round_trip)
      misrouted_leaves.insert(leaf_of(flow));
  }
  // If a flow to a leaf was lost on an unplanned path, other unanswered flows to it may have been too, so ignore them.
  std::erase_if(routes.paths, [&](const auto& each) {
    const TracedFlow& flow = facts.sweep.flows.at(each.first);
    return !flow.trace.round_trip && misrouted_leaves.contains(leaf_of(flow));
  });
  return routes;
}

bool crosses_fault(const Inventory& inventory, const Path& path, const std::vector<LocatedFault>& faults) {
  return std::ranges::any_of(faults, [&](const auto& fault) {
    const PortId to = path.destination();
    const bool goes_to_affected_target =
        !fault.only_to ||
        (fault.only_to_port.value_or(to) == to &&
         (fault.only_to == inventory.device_at(to) || fault.only_to == inventory.device_at(peer_of(to))));
    return goes_to_affected_target && share_through(inventory, path, fault.suspect.part) > 0;
  });
}

FabricFacts assess_fabric(const SweepScope& sweep_scope, const ClusterFacts& facts, const SweepSettings& settings) {
  const Inventory& inventory = sweep_scope.inventory();
  const Routes routes = read_routes(sweep_scope, facts);
  auto observations = observations_in(facts.sweep, routes);
  FabricFacts fabric{settings, std::vector<CableMeasurement>(inventory.cables().size())};
  fabric.miswirings = routes.miswirings;
  fabric.strays = routes.strays;
  fabric.rails_joined = routes.screening.rails_joined;
  set_aside_missing_routes(sweep_scope, facts.sweep, routes, observations, fabric);
  set_aside_congestion(sweep_scope, facts, observations, fabric);
  fabric.faults = faults_in(inventory, facts.sweep, observations, fabric);
  fabric.disorders = find_disorders(inventory, observations);
  fabric.delays = find_delays(inventory, round_trips_of(facts.sweep, routes), Proof::repeated).delays;
  // A queue that stays full adds a constant delay, just as a slow part does.
  std::erase_if(fabric.delays, [&](const LocatedDelay& delay) {
    return std::ranges::any_of(fabric.congestion, [&](const Congestion& queue) {
      return delay.suspect.part == Part(cable_of(queue.port)) ||
             delay.suspect.part == Part(inventory.device_at(queue.port));
    });
  });
  add_port_counts(sweep_scope, facts, observations, fabric);
  tally_cables(inventory, observations, fabric);
  add_bundle_counts(sweep_scope, facts.sweep, observations, fabric);
  const auto moved_last = [&](const auto& flow) { return flow.second.moved_in == facts.sweep.counts.back().round; };
  const bool do_flows_move = !facts.sweep.counts.empty() && std::ranges::any_of(facts.sweep.flows, moved_last);
  for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
    const auto cable = id_at<CableId>(i);
    fabric.cables[i].untested = sweep_scope.why_untested(cable);
    if (fabric.covered(cable) || !sweep_scope.must_measure(cable)) continue;
    const auto disturbance = disturbance_of(cable, inventory, facts, fabric, do_flows_move);
    fabric.cables[i].obstacle = disturbance ? *disturbance : obstacle_for(cable, sweep_scope, facts, routes);
  }
  return fabric;
}

}  // namespace starctl
