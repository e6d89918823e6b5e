#include "playbooks/judge/shut_links.h"

#include <algorithm>
#include <set>

#include "evidence/device_facts.h"

namespace starctl {

namespace {

bool includes_port(const Interference& interference, const std::string& device, const std::string& port) {
  return interference.ports.empty() || std::ranges::any_of(interference.ports, [&](const PortName& shut) {
           return shut.device == device && shut.port == port;
         });
}

}  // namespace

void excuse_down_links(const Interference& interference, std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    const bool sees_down_link = finding.spec->fails_on_down_link || finding.spec->needs == Needs::sweep;
    if (finding.status != Status::fail || !sees_down_link ||
        (!includes_port(interference, finding.device, finding.component) &&
         !includes_port(interference, finding.peer_device, finding.peer_port)))
      continue;
    finding.status = Status::error;
    finding.observed += "; " + interference.why.message;
    finding.remedy = interference.why.remedy;
  }
}

void excuse_isolated_ports(const Inventory& inventory, const ClusterFacts& facts, std::vector<Finding>& findings) {
  std::set<std::pair<std::string, std::string>> ports;
  for (const PortId port : facts.out_of_service) {
    const DeviceFacts& own = facts[inventory.device_at(port)];
    const std::string& device = inventory.owner(port).name;
    ports.emplace(device, inventory[port].name);
    if (const Interface* interface = find_interface(inventory, port, own)) ports.emplace(device, interface->name);
    if (const RdmaPort* rdma = find_rdma_port(inventory, port, own)) ports.emplace(device, rdma->name());
  }
  for (Finding& finding : findings) {
    if (finding.status != Status::fail || !finding.spec->fails_on_down_link ||
        !ports.contains({finding.device, finding.component}))
      continue;
    finding.status = Status::warn;
    finding.observed = "isolated by starctl";
    finding.remedy = "Repair it, and run `starctl restore`.";
  }
}

void excuse_missing_cables(const Interference& interference, CablingDiff& diff) {
  std::erase_if(diff.differences, [&](const Difference& each) {
    const bool is_shut = each.kind == DifferenceKind::missing && each.at.planned && each.expected &&
                         (includes_port(interference, each.at.device, each.at.port) ||
                          includes_port(interference, each.expected->device, each.expected->port));
    if (!is_shut) return false;
    diff.states[index_of(cable_of(*each.at.planned))] = CableState::unverified;
    diff.doubts.push_back({each.at, interference.why});
    return true;
  });
}

}  // namespace starctl
