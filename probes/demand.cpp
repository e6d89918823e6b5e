#include "probes/demand.h"

#include <algorithm>

namespace starctl {
namespace {

constexpr double kSettled = 0.99;  // a suspect with this probability needs no more probes
// If a fault affects only a few flows, each flow adds little evidence, and the probability stops just above the
// threshold. So the threshold is higher.
constexpr double kSettledIfSelective = 0.9985;
// Two flows rarely share all their other cables, so even the first round tells most cables apart.
constexpr std::size_t kUsualFlows = 2;
constexpr std::size_t kFlowsWhenInDoubt = 4;
constexpr PacketCount kPacketsPerTimedCable = 20;

// A switch that drops only some flows looks like one bad cable, until many flows have crossed its other cables.
std::vector<Part> parts_to_probe(const Inventory& inventory, const LocatedFault& fault, bool unsettled) {
  std::vector<Part> parts{fault.suspect.part};
  for (const Suspect& alternative : fault.alternatives) parts.push_back(alternative.part);
  const auto* cable = std::get_if<CableId>(&fault.suspect.part);
  if (cable == nullptr || !fault.is_selective || !unsettled) return parts;
  for (const PortId end : ends_of(*cable)) {
    if (!inventory.owner(end).is_host()) parts.emplace_back(inventory[end].device);
  }
  return parts;
}

// For each cable that a located fault implicates: whether that fault needs more evidence.
std::map<CableId, bool> implicated_cables(const Inventory& inventory, const std::vector<LocatedFault>& faults) {
  std::map<CableId, bool> cables;
  for (const LocatedFault& fault : faults) {
    // A fault for one destination is tested by the survey. Flows to other destinations would show nothing.
    if (fault.only_to && fault.alternatives.empty()) continue;
    const bool is_capped =
        fault.prediction == Prediction::held && (fault.may_be_a_queue || fault.may_be_a_route || fault.is_ambiguous);
    const bool unsettled =
        !fault.confirmed ||
        (!is_capped && fault.suspect.probability < (fault.is_selective ? kSettledIfSelective : kSettled));
    for (const Part& part : parts_to_probe(inventory, fault, unsettled)) {
      for (const PortId port : ports_of_part(inventory, part)) cables[cable_of(port)] |= unsettled;
    }
  }
  return cables;
}

// The receiving ports of queues that dropped in two or more rounds. A short burst of congestion is over by the second
// round. After that, more probes only add to the queue.
std::set<PortId> persistently_congested(const FabricFacts& fabric) {
  std::set<PortId> arrivals;
  for (const Congestion& queue : fabric.congestion) {
    if (queue.lossy_rounds > 1) arrivals.insert(peer_of(queue.port));
  }
  return arrivals;
}

// A part that delayed or reordered packets once is probed again.
std::vector<Demand> demands_for_delays_and_disorders(const SweepScope& sweep_scope, const FabricFacts& fabric) {
  const Inventory& inventory = sweep_scope.inventory();
  std::vector<Demand> demands;
  const auto probe_again = [&](const Part& part, PacketCount packets, bool wants_new_traces) {
    for (const PortId port : ports_of_part(inventory, part)) {
      if (sweep_scope.must_measure(cable_of(port)))
        demands.push_back({port, packets, kFlowsWhenInDoubt, true, wants_new_traces});
    }
  };
  for (const LocatedDelay& delay : fabric.delays) {
    if (!delay.reprobed) probe_again(delay.suspect.part, kPacketsPerTimedCable, true);
  }
  for (const LocatedDisorder& disorder : fabric.disorders) {
    if (!disorder.reprobed) probe_again(disorder.suspect.part, fabric.settings.packets / 2, false);
  }
  return demands;
}

}  // namespace

std::vector<Demand> demands_after(const SweepScope& sweep_scope, const FabricFacts& fabric) {
  const Inventory& inventory = sweep_scope.inventory();
  const auto implicated = implicated_cables(inventory, fabric.faults);
  const PacketCount each_size = fabric.settings.packets / 2;
  auto demands = demands_for_delays_and_disorders(sweep_scope, fabric);
  const auto congested = persistently_congested(fabric);
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (!sweep_scope.must_measure(cable_of(port)) || !sweep_scope.lies_between_hosts(cable_of(port)) ||
        congested.contains(port))
      continue;
    const DirectionTally& clear = fabric.clear_towards(port);
    const bool lost_some_once = clear.both().lost > 0 && clear.both().sent < std::uint64_t{3} * fabric.settings.packets;
    if (const auto found = implicated.find(cable_of(port)); found != implicated.end()) {
      if (found->second || (!fabric.enough(fabric.towards(port)) && !fabric.has_confirmed_fault_on(cable_of(port))))
        demands.push_back({port, 2 * each_size, kFlowsWhenInDoubt, true});
    } else if (lost_some_once || fabric.too_lossy(clear)) {
      demands.push_back({port, 3 * each_size, kFlowsWhenInDoubt});
    } else if (!fabric.enough(clear) &&
               (inventory.plane_of(port).is_adaptive() || !fabric.is_counted(cable_of(port)))) {
      demands.push_back(
          {port, each_size - static_cast<PacketCount>(std::min(clear.small.sent, clear.large.sent)), kUsualFlows});
    }
  }
  return demands;
}

}  // namespace starctl
