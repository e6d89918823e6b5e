#include "playbooks/isolation/probe_evidence.h"

#include <algorithm>

#include "diagnose/locator.h"

namespace starctl {
namespace {

class ForwardingReader {
 public:
  ForwardingReader(const SweepGround& ground, const ClusterFacts& facts, const Routes& routes,
                   const FabricFacts& fabric)
      : ground_(ground), inventory_(ground.inventory()), facts_(facts), routes_(routes), fabric_(fabric) {
    for (const auto& [flow, path] : routes.paths) {
      if (!routes.screening.arrived.contains(flow)) continue;
      for (const Crossing& crossing : path.crossings) {
        perhaps_entered_.insert(crossing.arrival);
        if (crossing.certain()) entered_.insert(crossing.arrival);
      }
    }
  }

  Forwarding of(CableId cable) const {
    const auto [a, b] = ends_of(cable);
    // The subnet manager routes over whatever links are active, so there the link state says it all.
    if (inventory_.plane_of(a).transport == Transport::infiniband) return Forwarding::seen;
    if ((entered_.contains(a) && entered_.contains(b)) || fabric_.is_counted(cable)) return Forwarding::seen;
    if (!ground_.must_measure(cable) || !ground_.lies_between_hosts(cable) ||
        (perhaps_entered_.contains(a) && perhaps_entered_.contains(b)))
      return Forwarding::unknown;
    const PortId lower = inventory_.owner(a).role <= inventory_.owner(b).role ? a : b;
    return has_had_its_chance(lower) ? Forwarding::unused : Forwarding::unknown;
  }

 private:
  // That no probe crossed a cable means something only if probes did pass between its lower device and the tier above.
  bool has_had_its_chance(PortId lower) const {
    if (inventory_.owner(lower).is_host()) {
      const auto opened = facts_.sweep.ports.find(lower);
      if (opened == facts_.sweep.ports.end() || !opened->second.empty() || routes_.screening.obstacles.contains(lower))
        return false;
    }
    const auto ports = inventory_.ports_of(inventory_.device_at(lower));
    return std::ranges::any_of(ports, [&](PortId port) {
      return inventory_.owner(peer_of(port)).role >= inventory_.owner(port).role &&
             (entered_.contains(port) || entered_.contains(peer_of(port)));
    });
  }

  const SweepGround& ground_;
  const Inventory& inventory_;
  const ClusterFacts& facts_;
  const Routes& routes_;
  const FabricFacts& fabric_;
  // The ports where flows came in that then reached their destination.
  std::set<PortId> entered_;
  std::set<PortId> perhaps_entered_;
};

}  // namespace

void add_probe_evidence(const SweepGround& ground, const ClusterFacts& facts, const Routes& routes,
                        Symptoms& symptoms) {
  const FabricFacts fabric = assess_fabric(ground, facts, {});
  const ForwardingReader forwarding(ground, facts, routes, fabric);
  symptoms.forwarding.clear();
  symptoms.forwarding.reserve(fabric.cables.size());
  for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
    const auto cable = id_at<CableId>(i);
    symptoms.forwarding.push_back(forwarding.of(cable));
    const auto [a, b] = ends_of(cable);
    if (fabric.cables[i].may_have_lost || fabric.too_lossy(fabric.clear_towards(a)) ||
        fabric.too_lossy(fabric.clear_towards(b)))
      symptoms.unexplained.insert(cable);
  }
  for (const LocatedFault& fault : fabric.faults) {
    if (!fault.confirmed) symptoms.unexplained.insert(fault.suspect.part);
    // Shutting cables gives a switch no route that it lacks.
    if (!fault.confirmed || fault.only_to) continue;
    symptoms.lossy.push_back(fault.suspect);
    symptoms.lossy.insert(symptoms.lossy.end(), fault.alternatives.begin(), fault.alternatives.end());
  }
}

std::vector<FlowId> flows_over_other_uplinks(const Inventory& inventory, const ClusterFacts& facts,
                                             const Routes& routes, CableId trunk) {
  std::set<PortId> wanted;
  for (const PortId end : ends_of(trunk)) {
    const Role role = inventory.owner(end).role;
    if (role > inventory.owner(peer_of(end)).role) continue;
    for (const PortId port : inventory.ports_of(inventory.device_at(end))) {
      if (cable_of(port) != trunk && inventory.owner(peer_of(port)).role >= role) wanted.insert({port, peer_of(port)});
    }
  }
  std::map<PortId, std::vector<FlowId>> across;
  for (const auto& [flow, path] : routes.paths) {
    if (!routes.screening.arrived.contains(flow) || share_through(inventory, path, trunk) > 0) continue;
    for (const Crossing& crossing : path.crossings) {
      if (crossing.certain() && wanted.contains(crossing.arrival)) across[crossing.arrival].push_back(flow);
    }
  }
  // Switches limit their answers to each source, so the traces are spread over the sources.
  std::map<PortId, int> traces_from;
  std::set<FlowId> chosen;
  for (const auto& [arrival, flows] : across) {
    const FlowId flow = *std::ranges::min_element(flows, [&](FlowId a, FlowId b) {
      return traces_from[facts.sweep.flows.at(a).from] < traces_from[facts.sweep.flows.at(b).from];
    });
    ++traces_from[facts.sweep.flows.at(flow).from];
    chosen.insert(flow);
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace starctl
