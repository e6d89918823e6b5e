#include "diagnose/address_book.h"

namespace starctl {
namespace {

// What the device says wins over the sheet.
std::vector<InterfaceAddress> addresses_of(const Inventory& inventory, const ClusterFacts& facts, PortId port) {
  const Interface* interface = find_interface(inventory, port, facts[inventory[port].device]);
  if (interface != nullptr && !interface->addresses.empty()) return interface->addresses;
  if (const auto planned = inventory[port].address) return {*planned};
  return {};
}

}  // namespace

AddressBook::AddressBook(const Inventory& inventory, const ClusterFacts& facts) : inventory_(inventory) {
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (inventory.owner(port).is_host()) continue;
    for (const auto& address : addresses_of(inventory, facts, port))
      add(inventory[cable_of(port)].plane, address.ip, {inventory[port].device, port});
  }
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    if (!inventory.devices()[i].is_host()) add_switch(id_at<DeviceId>(i), facts.devices[i]);
  }
  infer_from_peers(facts);
  distrust_contradicted_ports(facts);
}

// An address that several ports share names only their switch; one that several switches share names nothing.
void AddressBook::add(PlaneId plane, Ipv4 address, Hop owner) {
  Hop& known = owners_.try_emplace({plane, address}, owner).first->second;
  if (known.device != owner.device) known = {};
  if (owner.ingress && known.ingress != owner.ingress) known.ingress.reset();
}

void AddressBook::add_switch(DeviceId device, const DeviceFacts& facts) {
  // Otherwise Linux answers from the port that leads back to the sender, which under ECMP is another one.
  if (facts.answers_from_ingress == false) names_only_itself_.insert(device);
  if (!facts.interfaces) return;
  std::set<PlaneId> planes;
  for (const PortId port : inventory_.ports_of(device)) planes.insert(inventory_[cable_of(port)].plane);
  for (const PlaneId plane : planes) {
    for (const Interface& interface : *facts.interfaces) {
      for (const auto& address : interface.addresses) add(plane, address.ip, {device});
    }
  }
}

// A switch that was not read is still known by the far end of its neighbours' /31s.
void AddressBook::infer_from_peers(const ClusterFacts& facts) {
  for (std::size_t i = 0; i < inventory_.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (inventory_.owner(port).is_host() || !addresses_of(inventory_, facts, port).empty()) continue;
    for (const auto& theirs : addresses_of(inventory_, facts, peer_of(port))) {
      if (const auto own = point_to_point_peer(theirs))
        owners_.try_emplace({inventory_[cable_of(port)].plane, *own}, Hop{inventory_[port].device, port});
    }
  }
}

// Of a switch whose setting is unknown, a wrong port is more likely its habit than a wrong cable.
void AddressBook::distrust_contradicted_ports(const ClusterFacts& facts) {
  for (const auto& [id, flow] : facts.sweep.flows) {
    std::optional<DeviceId> previous = inventory_[flow.from].device;
    for (const Hop& hop : hops_of(flow)) {
      if (previous && hop.ingress && hop.device && !facts[*hop.device].answers_from_ingress.has_value() &&
          inventory_[peer_of(*hop.ingress)].device != previous) {
        names_only_itself_.insert(*hop.device);
      }
      previous = hop.device;
    }
  }
}

std::vector<Hop> AddressBook::hops_of(const TracedFlow& flow) const {
  std::vector<Hop> hops;
  for (const auto& address : flow.trace.hops) {
    const auto owner = address ? owners_.find({inventory_[cable_of(flow.from)].plane, *address}) : owners_.end();
    Hop& hop = hops.emplace_back(owner == owners_.end() ? Hop{} : owner->second);
    // One switch twice in a row is a late answer from one that quotes too little to tell.
    if (hops.size() > 1 && hop.device && hop.device == hops[hops.size() - 2].device) hop = {};
    if (hop.device && names_only_itself_.contains(*hop.device)) hop.ingress.reset();
  }
  return hops;
}

}  // namespace starctl
