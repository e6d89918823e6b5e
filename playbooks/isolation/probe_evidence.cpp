#include "playbooks/isolation/probe_evidence.h"

#include <algorithm>

#include "diagnose/locator.h"

namespace starctl {
namespace {

// A cable that no probe crossed counts as unused only if probes did use another uplink of its lower device. For a
// host's cable, the host must also have been able to probe from that port.
bool could_have_been_used(const Inventory& inventory, const ClusterFacts& facts, const Routes& routes,
                          const std::set<PortId>& entered, PortId lower) {
  if (inventory.owner(lower).is_host()) {
    const auto opened = facts.sweep.ports.find(lower);
    if (opened == facts.sweep.ports.end() || !opened->second.empty() || routes.screening.obstacles.contains(lower))
      return false;
  }
  return std::ranges::any_of(inventory.ports_of(inventory.device_at(lower)), [&](PortId port) {
    return inventory.owner(peer_of(port)).role >= inventory.owner(port).role &&
           (entered.contains(port) || entered.contains(peer_of(port)));
  });
}

// Decides for each cable whether it forwards traffic. The result is indexed by CableId.
std::vector<Forwarding> read_forwarding(const SweepScope& sweep_scope, const ClusterFacts& facts, const Routes& routes,
                                        const FabricFacts& fabric) {
  const Inventory& inventory = sweep_scope.inventory();
  std::set<PortId> entered;  // the ingress ports of flows that reached their destination
  std::set<PortId> perhaps_entered;
  for (const auto& [flow, path] : routes.paths) {
    if (!routes.screening.arrived.contains(flow)) continue;
    for (const Crossing& crossing : path.crossings) {
      perhaps_entered.insert(crossing.arrival);
      if (crossing.certain()) entered.insert(crossing.arrival);
    }
  }
  const auto forwarding_of = [&](CableId cable) {
    const auto [a, b] = ends_of(cable);
    // The subnet manager routes over every active link, so on InfiniBand the link state is enough.
    if (inventory.plane_of(a).transport == Transport::infiniband) return Forwarding::seen;
    if ((entered.contains(a) && entered.contains(b)) || fabric.is_counted(cable)) return Forwarding::seen;
    if (!sweep_scope.must_measure(cable) || !sweep_scope.lies_between_hosts(cable)) return Forwarding::unknown;
    if (perhaps_entered.contains(a) && perhaps_entered.contains(b)) return Forwarding::unknown;
    const PortId lower = inventory.owner(a).role <= inventory.owner(b).role ? a : b;
    return could_have_been_used(inventory, facts, routes, entered, lower) ? Forwarding::unused : Forwarding::unknown;
  };
  std::vector<Forwarding> forwarding(fabric.cables.size());
  for (std::size_t i = 0; i < forwarding.size(); ++i) forwarding[i] = forwarding_of(id_at<CableId>(i));
  return forwarding;
}

}  // namespace

void add_probe_evidence(const SweepScope& sweep_scope, const ClusterFacts& facts, const Routes& routes,
                        Symptoms& symptoms) {
  const FabricFacts fabric = assess_fabric(sweep_scope, facts, {});
  symptoms.forwarding = read_forwarding(sweep_scope, facts, routes, fabric);
  for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
    const auto cable = id_at<CableId>(i);
    const auto [a, b] = ends_of(cable);
    if (fabric.cables[i].may_have_lost || fabric.too_lossy(fabric.clear_towards(a)) ||
        fabric.too_lossy(fabric.clear_towards(b)))
      symptoms.unexplained.insert(cable);
  }
  for (const LocatedFault& fault : fabric.faults) {
    if (!fault.confirmed) symptoms.unexplained.insert(fault.suspect.part);
    // Shutting a cable does not fix a missing route.
    if (!fault.confirmed || fault.only_to) continue;
    symptoms.lossy.push_back(fault.suspect);
    symptoms.lossy.insert(symptoms.lossy.end(), fault.alternatives.begin(), fault.alternatives.end());
  }
}

std::vector<FlowId> flows_over_other_uplinks(const Inventory& inventory, const ClusterFacts& facts,
                                             const Routes& routes, CableId uplink) {
  std::set<PortId> wanted;
  for (const PortId end : ends_of(uplink)) {
    const Role role = inventory.owner(end).role;
    if (role > inventory.owner(peer_of(end)).role) continue;
    for (const PortId port : inventory.ports_of(inventory.device_at(end))) {
      if (cable_of(port) != uplink && inventory.owner(peer_of(port)).role >= role) wanted.insert({port, peer_of(port)});
    }
  }
  std::map<PortId, std::vector<FlowId>> across;
  for (const auto& [flow, path] : routes.paths) {
    if (!routes.screening.arrived.contains(flow) || share_through(inventory, path, uplink) > 0) continue;
    for (const Crossing& crossing : path.crossings) {
      if (crossing.certain() && wanted.contains(crossing.arrival)) across[crossing.arrival].push_back(flow);
    }
  }
  // Switches rate-limit their replies to each source, so the traces are spread over the sources.
  std::map<PortId, int> traces_from;
  std::set<FlowId> chosen;
  for (const auto& [arrival, flows] : across) {
    const FlowId flow =
        std::ranges::min(flows, {}, [&](FlowId id) { return traces_from[facts.sweep.flows.at(id).from]; });
    ++traces_from[facts.sweep.flows.at(flow).from];
    chosen.insert(flow);
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace starctl
