#include "diagnose/assessment.h"

#include <algorithm>

#include "core/text.h"
#include "diagnose/address_book.h"
#include "diagnose/locator.h"

namespace starctl {
namespace {

void add_route(const SweepGround& ground, FlowId id, const TracedFlow& flow, std::vector<Hop> hops, Routes& routes) {
  const Topology& topology = ground.topology_of(flow.from);
  const auto planned = static_cast<std::size_t>(topology.switches_between(flow.from, flow.to).value_or(0));
  const bool adaptive = ground.inventory().plane_of(flow.from).routing == Routing::adaptive;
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
  routes.off_plan.insert({flow.from, flow.to});
  // A flow that never arrived may have been on a detour, which makes its last hop no evidence.
  if (!flow.trace.round_trip) hops.emplace_back();
  if (const auto wrong = find_miswiring(topology, flow.from, flow.to, hops)) {
    Miswiring& known = routes.miswirings.try_emplace(cable_of(wrong->port), *wrong).first->second;
    if (wrong->observed_port) known = *wrong;
  }
}

PacketTally& of_size(DirectionTally& tally, const Observation& seen) { return seen.large ? tally.large : tally.small; }

// Where a trace went silent at the fault, a flow counts as crossing it if it lost packets.
bool is_witness(const Inventory& inventory, const Observation& seen, const Part& part,
                std::optional<PortId> towards = {}) {
  const double share = share_through(inventory, *seen.path, part, towards);
  return share > 0.9999 || (share > 0 && seen.packets.lost > 0);
}

// The observations across a fault; where some cross no other fault, only those, so that its figures are its own.
std::vector<const Observation*> witnesses_of(const Inventory& inventory, const std::vector<Observation>& observations,
                                             const Part& part, const std::vector<LocatedFault>& faults) {
  std::vector<const Observation*> all;
  std::vector<const Observation*> own;
  for (const Observation& seen : observations) {
    if (!is_witness(inventory, seen, part)) continue;
    all.push_back(&seen);
    const auto is_other_on_path = [&](const LocatedFault& other) {
      return other.suspect.part != part && is_witness(inventory, seen, other.suspect.part);
    };
    if (std::none_of(faults.begin(), faults.end(), is_other_on_path)) own.push_back(&seen);
  }
  return std::any_of(own.begin(), own.end(), [](const auto* seen) { return seen->packets.lost > 0; }) ? own : all;
}

void gather_evidence(const Inventory& inventory, const std::vector<const Observation*>& witnesses,
                     LocatedFault& fault) {
  std::set<FlowId> flows;
  std::set<FlowId> lossy_flows;
  std::map<std::uint32_t, PacketTally> rounds;
  for (const Observation* witness : witnesses) {
    const Observation& seen = *witness;
    if ((fault.only_large && !seen.large) || !is_witness(inventory, seen, fault.suspect.part, fault.only_towards)) {
      fault.unaffected += seen.packets;
      continue;
    }
    fault.affected += seen.packets;
    rounds[seen.round] += seen.packets;
    flows.insert(seen.flow);
    if (seen.packets.lost > 0) lossy_flows.insert(seen.flow);
  }
  fault.flows = flows.size();
  fault.lossy_flows = lossy_flows.size();
  const auto is_lossy = [](const auto& round) { return round.second.lost > 0; };
  fault.reprobed = std::distance(std::find_if(rounds.begin(), rounds.end(), is_lossy), rounds.end()) > 1;
  fault.confirmed = std::count_if(rounds.begin(), rounds.end(), is_lossy) > 1;
}

void gather_control(const Inventory& inventory, const std::vector<Observation>& observations,
                    const std::vector<bool>& clear, LocatedFault& fault) {
  std::set<PortId> shared;
  for (const Observation& seen : observations) {
    if (seen.packets.lost == 0 || !is_witness(inventory, seen, fault.suspect.part)) continue;
    for (const Crossing& crossing : seen.path->crossings) shared.insert(crossing.arrival);
  }
  for (std::size_t i = 0; i < observations.size(); ++i) {
    const auto& crossings = observations[i].path->crossings;
    if (clear[i] && std::any_of(crossings.begin(), crossings.end(),
                                [&](const auto& each) { return each.certain() && shared.contains(each.arrival); })) {
      fault.beside += observations[i].packets;
    }
  }
}

Error obstacle_for(CableId cable, const SweepGround& ground, const ClusterFacts& facts, const Routes& routes) {
  const Inventory& inventory = ground.inventory();
  const Plane& plane = inventory[inventory[cable].plane];
  if (plane.transport == Transport::infiniband)
    return {"the sweep sends UDP, which does not test InfiniBand",
            "Test the plane with ibdiagnet, or leave it out with --plane."};
  bool is_trunk = true;
  for (const PortId end : ends_of(cable)) {
    if (!inventory.owner(end).is_host()) continue;
    is_trunk = false;
    const auto opened = facts.sweep.ports.find(end);
    if (const auto& lost = facts[inventory[end].device].lost) return *lost;
    if (opened != facts.sweep.ports.end() && !opened->second.empty()) return {opened->second};
    if (routes.screening.obstacles.contains(end)) return routes.screening.obstacles.at(end);
    if (routes.off_plan.contains(end))
      return {"its flows took paths that the plan does not have", "Compare the sheet with the cabling."};
  }
  if (!is_trunk)
    return {"too few probes passed between it and another host",
            "A sweep needs two working hosts that the plan joins."};
  if (!ground.lies_between_hosts(cable))
    return {"it lies on no shortest path between two hosts", "Test it from the switches, or correct the sheet."};
  if (plane.routing == Routing::adaptive)
    return {"under adaptive routing no flow has a known path", "Read the ports' error counters."};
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
  std::set<FlowId> flows;
  for (const CountRecord& count : facts.sweep.counts) {
    const auto path = routes.paths.find(count.flow);
    if (path == routes.paths.end() || !speaks_of_cables(count)) continue;
    observations.push_back({count.flow,
                            &path->second,
                            count.ip_bytes > kSmallProbeBytes,
                            count.round,
                            {count.sent, count.sent - count.received}});
    flows.insert(count.flow);
  }

  FabricFacts fabric{settings,
                     std::vector<CableMeasurement>(inventory.cables().size()),
                     locate_loss(inventory, observations),
                     routes.miswirings,
                     routes.screening.rails_joined,
                     {},
                     flows.size()};
  for (LocatedFault& fault : fabric.faults)
    gather_evidence(inventory, witnesses_of(inventory, observations, fault.suspect.part, fabric.faults), fault);
  std::erase_if(fabric.faults, [&](const LocatedFault& fault) { return fault.affected.loss() <= settings.max_loss; });

  std::vector<bool> clear;
  for (const Observation& seen : observations) {
    clear.push_back(!crosses_fault(inventory, *seen.path, fabric.faults));
    if (clear.back()) fabric.elsewhere += seen.packets;
    for (const Crossing& crossing : seen.path->crossings) {
      if (!crossing.certain()) continue;
      CableMeasurement& cable = fabric.cables[index_of(cable_of(crossing.arrival))];
      of_size(cable.all.at(index_of(crossing.arrival) % 2), seen) += seen.packets;
      if (clear.back()) of_size(cable.clear.at(index_of(crossing.arrival) % 2), seen) += seen.packets;
    }
  }
  for (LocatedFault& fault : fabric.faults) gather_control(inventory, observations, clear, fault);
  for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
    const auto cable = id_at<CableId>(i);
    fabric.cables[i].untested = ground.why_untested(cable);
    if (!fabric.covered(cable)) fabric.cables[i].obstacle = obstacle_for(cable, ground, facts, routes);
  }
  return fabric;
}

}  // namespace starctl
