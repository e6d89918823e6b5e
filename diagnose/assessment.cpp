#include "diagnose/assessment.h"

#include <algorithm>

#include "core/text.h"
#include "diagnose/adaptive.h"
#include "diagnose/address_book.h"
#include "diagnose/locator.h"
#include "diagnose/witnesses.h"

namespace starctl {
namespace {

void add_route(const SweepGround& ground, FlowId id, const TracedFlow& flow, std::vector<Hop> hops, Routes& routes) {
  const Topology& topology = ground.topology_of(flow.from);
  const auto planned = static_cast<std::size_t>(topology.switches_between(flow.from, flow.to).value_or(0));
  const bool adaptive = ground.inventory().plane_of(flow.from).is_adaptive();
  for (const PortId entry : flow.forwarded) hops.push_back({ground.inventory()[entry].device, entry});
  if (auto path = adaptive ? std::nullopt : fit_path(topology, flow.from, flow.to, hops)) {
    routes.paths[id] = std::move(*path);
    return;
  }
  // Switches that bridge do not show in a trace, and under adaptive routing one packet says nothing of the next.
  if (adaptive || hops.size() < planned) {
    if (auto path = fit_path(topology, flow.from, flow.to, std::vector<Hop>(planned)))
      routes.paths[id] = std::move(*path);
    return;
  }
  std::vector<std::string> names;
  names.reserve(hops.size());
  for (const Hop& hop : hops) names.push_back(hop.device ? ground.inventory()[*hop.device].name : "*");
  // A flow that never arrived may have been on a detour, which makes its last hop no evidence.
  if (!flow.trace.round_trip) hops.emplace_back();
  if (const auto wrong = find_miswiring(topology, flow.from, flow.to, hops)) {
    note_miswiring(*wrong, routes.miswirings);
  } else {
    routes.strays.try_emplace(flow.from, join(names, " > "));
  }
}

PacketTally& of_size(DirectionTally& tally, const Observation& seen) { return seen.large ? tally.large : tally.small; }

std::vector<RoundTrip> round_trips_of(const SweepEvidence& sweep, const Routes& routes) {
  std::vector<RoundTrip> trips;
  for (const auto& [id, path] : routes.paths) {
    const TracedFlow& flow = sweep.flows.at(id);
    if (flow.trace.round_trip)
      trips.push_back(
          {id, &path, false, flow.round, kSmallProbeBytes, static_cast<float>(flow.trace.round_trip->count())});
  }
  return trips;
}

Error obstacle_for(CableId cable, const SweepGround& ground, const ClusterFacts& facts, const Routes& routes) {
  const Inventory& inventory = ground.inventory();
  const Plane& plane = inventory[inventory[cable].plane];
  bool is_trunk = true;
  for (const PortId end : ends_of(cable)) {
    if (!inventory.owner(end).is_host()) continue;
    is_trunk = false;
    const auto opened = facts.sweep.ports.find(end);
    if (const auto& lost = facts[inventory[end].device].lost) return *lost;
    if (opened != facts.sweep.ports.end() && !opened->second.empty()) return {opened->second};
    if (routes.screening.obstacles.contains(end)) return routes.screening.obstacles.at(end);
  }
  const auto& ports = ground.host_ports();
  if (ports.empty() || std::all_of(ports.begin(), ports.end(), [&](PortId port) {
        return inventory[port].device == inventory[ports.front()].device;
      })) {
    return {"there is no second host to probe with", "Choose two or more working hosts."};
  }
  if (!is_trunk)
    return {"too few probes passed between it and another host along planned paths",
            "See fabric.path, and check that the plan joins it to a working host."};
  if (!ground.lies_between_hosts(cable))
    return {"it lies on no shortest path between two hosts", "Test it from the switches, or correct the sheet."};
  if (plane.is_adaptive())
    return {
        "under adaptive routing only its ports' counters can show its traffic, and they were not read or show too "
        "little",
        "See that `starctl probe links` reads both ends, or raise the sweep's `packets`."};
  if (plane.transport == Transport::infiniband)
    return {"the forwarding tables, as far as they were read, lead no flow across it",
            "Check the subnet manager's routing engine, and that the subnet can be scanned."};
  return {"no flow was traced across it",
          "Check that it is in the ECMP group (is its BGP session up?), that the switches hash on UDP "
          "ports and answer traces, and that their addresses are known."};
}

}  // namespace

Routes read_routes(const SweepGround& ground, const ClusterFacts& facts) {
  Routes routes{screen_flows(ground.inventory(), facts.sweep)};
  const AddressBook book(ground.inventory(), facts);
  for (const auto& [id, flow] : facts.sweep.flows) {
    if (!routes.screening.set_aside.contains(id)) add_route(ground, id, flow, book.hops_of(flow), routes);
  }
  return routes;
}

bool crosses_fault(const Inventory& inventory, const Path& path, const std::vector<LocatedFault>& faults) {
  return std::any_of(faults.begin(), faults.end(),
                     [&](const auto& fault) { return share_through(inventory, path, fault.suspect.part) > 0; });
}

FabricFacts assess_fabric(const SweepGround& ground, const ClusterFacts& facts, const SweepSettings& settings) {
  const Inventory& inventory = ground.inventory();
  const Routes routes = read_routes(ground, facts);
  std::vector<Observation> observations;
  for (const CountRecord& count : facts.sweep.counts) {
    const auto path = routes.paths.find(count.flow);
    if (path == routes.paths.end() || !speaks_of_cables(count)) continue;
    observations.push_back({count.flow,
                            &path->second,
                            count.ip_bytes > kSmallProbeBytes,
                            count.round,
                            {count.sent, count.sent - count.received}});
  }

  FabricFacts fabric{settings,
                     std::vector<CableMeasurement>(inventory.cables().size()),
                     gather_evidence(inventory, observations, locate_loss(inventory, observations), {},
                                     settings.max_loss, Proof::repeated)
                         .faults,
                     routes.miswirings,
                     routes.strays,
                     routes.screening.rails_joined,
                     find_delays(inventory, round_trips_of(facts.sweep, routes), Proof::repeated).delays};
  add_port_counts(ground, facts, observations, fabric);

  for (const Observation& seen : observations) {
    const bool is_clear = !crosses_fault(inventory, *seen.path, fabric.faults);

    for (const Crossing& crossing : seen.path->crossings) {
      if (!crossing.certain()) continue;
      CableMeasurement& cable = fabric.cables[index_of(cable_of(crossing.arrival))];
      of_size(cable.all.at(index_of(crossing.arrival) % 2), seen) += seen.packets;
      if (is_clear) of_size(cable.clear.at(index_of(crossing.arrival) % 2), seen) += seen.packets;
    }
  }

  for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
    const auto cable = id_at<CableId>(i);
    fabric.cables[i].untested = ground.why_untested(cable);
    if (!fabric.covered(cable)) fabric.cables[i].obstacle = obstacle_for(cable, ground, facts, routes);
  }
  return fabric;
}

}  // namespace starctl
