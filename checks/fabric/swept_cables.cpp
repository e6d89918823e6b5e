#include "checks/fabric/swept_cables.h"

namespace starctl::checks {

std::vector<CableId> swept_cables(const SweepView& cluster, Findings& findings) {
  std::vector<CableId> cables;
  for (std::size_t i = 0; i < cluster.inventory.cables().size(); ++i) {
    const auto cable = id_at<CableId>(i);
    if (!cluster.scope.has(cable)) continue;
    if (const auto& why = cluster.fabric.cables[i].untested; !why.empty()) {
      findings.on(cable).skip(why);
    } else {
      cables.push_back(cable);
    }
  }

  return cables;
}

std::set<FlowId> arrived_flows(const SweepEvidence& sweep) {
  std::set<FlowId> arrived;
  for (const CountRecord& count : sweep.counts) {
    if (count.received > 0) arrived.insert(count.flow);
  }
  for (const auto& [id, flow] : sweep.flows) {
    if (flow.trace.round_trip) arrived.insert(id);
  }
  return arrived;
}

std::string describe(const Inventory& inventory, const Part& part) {
  return std::visit(Overloaded{[&](CableId cable) { return "cable " + inventory.describe(cable); },
                               [&](DeviceId device) {
                                 return (inventory[device].is_host() ? "host " : "switch ") + inventory[device].name;
                               }},
                    part);
}

std::vector<std::string> describe_each(const Inventory& inventory, const Suspect& suspect,
                                       const std::vector<Suspect>& alternatives) {
  std::vector<std::string> parts = {describe(inventory, suspect.part)};
  for (const Suspect& other : alternatives) parts.push_back(describe(inventory, other.part));
  return parts;
}

std::string describe(const PacketTally& tally) {
  return fmt::format("lost {} of {}{}", with_separators(tally.lost), counted(tally.sent, "packet"),
                     tally.lost == 0 ? "" : fmt::format(" ({})", to_string(tally.loss())));
}

std::string describe_loss(const Inventory& inventory, const LocatedFault& fault) {
  return fmt::format("{}{}{}{}", describe(fault.affected), fault.only_large ? " of full size" : "",
                     fault.only_towards ? " towards " + inventory.owner(*fault.only_towards).name : "",
                     fault.only_to ? " for " + describe_destination(inventory, fault) : "");
}

std::string describe_destination(const Inventory& inventory, const LocatedFault& fault) {
  return fault.only_to_port ? inventory.target_of(*fault.only_to_port) : inventory[*fault.only_to].name;
}

std::string describe_delay(const LocatedDelay& delay) {
  return fmt::format("{} of {} across it come back about {} us late{}", delay.late_flows, counted(delay.flows, "flow"),
                     decimal(static_cast<double>(delay.added.count()) / 1000, 1),
                     delay.grows_with_size ? " with large packets, and hardly with small ones" : "");
}

}  // namespace starctl::checks
