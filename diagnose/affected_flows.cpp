#include "diagnose/affected_flows.h"

namespace starctl {

std::vector<AffectedFlows> affected_flows_in(const Inventory& inventory, const SweepEvidence& sweep,
                                             const FabricFacts& fabric) {
  constexpr std::size_t kMostFlowsKept = 6;
  std::vector<AffectedFlows> all;
  const auto place_of = [&](const Part& part) {
    const auto* cable = std::get_if<CableId>(&part);
    return cable != nullptr ? name_port(inventory, ends_of(*cable)[0])
                            : PortName{inventory[std::get<DeviceId>(part)].name};
  };
  const auto add = [&](const PortName& place, const std::vector<FlowId>& flows) {
    AffectedFlows& own = all.emplace_back(AffectedFlows{place.device, place.port});
    for (std::size_t i = 0; i < std::min(flows.size(), kMostFlowsKept); ++i)
      own.flows.push_back(name_flow(inventory, sweep.flows.at(flows[i])));
  };
  for (const LocatedFault& fault : fabric.faults) {
    if (fault.is_selective || fault.only_to) add(place_of(fault.suspect.part), fault.failed_flows);
  }
  for (const auto& [cable, flows] : fabric.unexplained_dead_flows) add(place_of(cable), flows);
  for (const MissingRoute& missing : fabric.missing_routes) {
    if (missing.dead_flows > 0)
      add(missing.source ? name_port(inventory, *missing.source) : place_of(missing.device), missing.failed_flows);
  }
  return all;
}

}  // namespace starctl
