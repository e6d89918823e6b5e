#include "diagnose/assessment.h"

#include <algorithm>

#include "core/text.h"
#include "diagnose/adaptive.h"
#include "diagnose/address_book.h"
#include "diagnose/locator.h"

namespace starctl {
namespace {

constexpr std::size_t kFewestFlowsToConvict = 4;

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
    Miswiring& known = routes.miswirings.try_emplace(cable_of(wrong->port), *wrong).first->second;
    if (wrong->observed_port) known = *wrong;
  } else {
    routes.strays.try_emplace(flow.from, join(names, " > "));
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

// A bad cable harms every flow alike. Loss that picks its flows comes from a route or a filter, anywhere on their way.
std::size_t spared_flows(const Inventory& inventory, const std::vector<const Observation*>& witnesses,
                         const Part& part) {
  constexpr double kLossesThatCannotAllBeMissed = 12;
  const auto* cable = std::get_if<CableId>(&part);
  const auto peers_of = [&](const Observation& seen) {
    return std::tuple(seen.round, seen.large,
                      cable != nullptr && is_witness(inventory, seen, part, ends_of(*cable)[0]));
  };
  std::map<std::tuple<std::uint32_t, bool, bool>, PacketTally> totals;
  for (const Observation* seen : witnesses) totals[peers_of(*seen)] += seen->packets;
  std::set<FlowId> spared;
  for (const Observation* seen : witnesses) {
    const double expected = totals[peers_of(*seen)].loss().value * static_cast<double>(seen->packets.sent);
    if (seen->packets.lost == 0 && expected >= kLossesThatCannotAllBeMissed) spared.insert(seen->flow);
  }
  return spared.size();
}

void gather_evidence(const Inventory& inventory, const std::vector<const Observation*>& witnesses, Ratio max_loss,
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
  // Without its worst round it must still lose, or one bad moment and a stray packet would convict it.
  PacketTally worst;
  for (const auto& [round, packets] : rounds) worst = packets.loss() > worst.loss() ? packets : worst;
  const PacketTally rest{fault.affected.sent - worst.sent, fault.affected.lost - worst.lost};
  fault.uneven = spared_flows(inventory, witnesses, fault.suspect.part) > 0;
  fault.confirmed = !fault.uneven && fault.lossy_flows >= kFewestFlowsToConvict && rest.lost > 1 &&
                    rest.loss().value > max_loss.value / 2;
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
                     locate_loss(inventory, observations),
                     routes.miswirings,
                     routes.strays,
                     routes.screening.rails_joined};
  for (LocatedFault& fault : fabric.faults)
    gather_evidence(inventory, witnesses_of(inventory, observations, fault.suspect.part, fabric.faults),
                    settings.max_loss, fault);
  std::erase_if(fabric.faults, [&](const LocatedFault& fault) { return fault.affected.loss() <= settings.max_loss; });

  add_port_counts(ground, facts, observations, fabric);

  std::vector<bool> clear;
  for (const Observation& seen : observations) {
    clear.push_back(!crosses_fault(inventory, *seen.path, fabric.faults));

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
