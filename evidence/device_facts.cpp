#include "evidence/device_facts.h"

#include <algorithm>

#include "core/text.h"
#include "evidence/cluster_facts.h"

namespace starctl {
namespace {

// Converts "0000:1b:00.0", "1b:00.0", "slot 3" or "3" to the start of a full PCI address.
std::string pci_prefix(const std::string& local_name, const DeviceFacts& facts) {
  const std::string name = lowercase(local_name);
  const auto colons = std::ranges::count(name, ':');
  if (colons > 0) return colons == 1 ? "0000:" + name : name;
  const auto slot = facts.slots.find(std::string(trim(name.starts_with("slot") ? name.substr(4) : name)));
  return slot == facts.slots.end() ? "" : slot->second;
}

}  // namespace

const DeviceFacts& ClusterFacts::operator[](DeviceId id) const { return devices[index_of(id)]; }

const Interface* find_interface(const Inventory& inventory, PortId port, const DeviceFacts& facts) {
  if (!facts.interfaces) return nullptr;
  const auto renamed = facts.interface_of.find(inventory[port].name);
  const std::string& name =
      renamed != facts.interface_of.end() ? renamed->second : inventory.owner(port).local_name(inventory[port].name);
  const bool wants_rdma_device = inventory.plane_of(port).transport == Transport::infiniband;
  const std::string prefix =
      inventory.owner(port).port_map.contains(inventory[port].name) ? pci_prefix(name, facts) : "";
  std::vector<const Interface*> at_that_address;
  for (const Interface& interface : *facts.interfaces) {
    if (interface.is_rdma_device != wants_rdma_device) continue;
    if (interface.name == name) return &interface;
    if (!prefix.empty() && interface.pci_address.starts_with(prefix)) at_that_address.push_back(&interface);
  }
  // A slot is ambiguous if its card has two ports.
  return at_that_address.size() == 1 ? at_that_address.front() : nullptr;
}

const Interface* find_addressed_interface(const Inventory& inventory, PortId port, const DeviceFacts& facts) {
  constexpr std::size_t kMostStacked = 1024;  // evidence could describe a loop
  const Interface* own = find_interface(inventory, port, facts);
  if (own == nullptr) return nullptr;
  const auto planned = inventory[port].address;
  const auto has_planned_address = [&](const Interface& each) {
    return planned && std::ranges::any_of(addresses_like(each, planned->ip),
                                          [&](const InterfaceAddress& address) { return address.ip == planned->ip; });
  };
  // Search the interfaces stacked on the port (bond, VLAN, virtual function), nearest first.
  std::vector<const Interface*> candidates{own};
  const Interface* first = nullptr;
  for (std::size_t i = 0; i < std::min(candidates.size(), kMostStacked); ++i) {
    const Interface& lower = *candidates[i];
    if (has_planned_address(lower)) return &lower;
    if (first == nullptr && lower.has_address()) first = &lower;
    if (first != nullptr && !planned) break;
    for (const Interface& upper : *facts.interfaces) {
      if (upper.name == lower.master || (upper.parent == lower.name && upper.state != LinkState::disabled))
        candidates.push_back(&upper);
    }
  }
  return first != nullptr ? first : own;
}

const RdmaPort* find_rdma_port(const Inventory& inventory, PortId port, const DeviceFacts& facts) {
  const Interface* interface = find_interface(inventory, port, facts);
  if (interface == nullptr || !facts.rdma) return nullptr;
  const Interface* addressed = find_addressed_interface(inventory, port, facts);
  for (const RdmaPort& each : *facts.rdma) {
    if (addressed != interface && each.interface == addressed->name) return &each;
  }
  const RdmaPort* on_same_function = nullptr;
  for (const RdmaPort& each : *facts.rdma) {
    if ((interface->is_rdma_device ? each.device : each.interface) == interface->name) return &each;
    if (!interface->master.empty() && each.interface == interface->master) return &each;
    if (!each.pci_address.empty() && each.pci_address == interface->pci_address) on_same_function = &each;
  }
  return on_same_function;
}

const PortTable* port_table_of(const DeviceFacts& facts) {
  const auto read_kind = facts.readings.find(ReadKind::health);
  return read_kind != facts.readings.end() && read_kind->second ? &*read_kind->second : nullptr;
}

}  // namespace starctl
