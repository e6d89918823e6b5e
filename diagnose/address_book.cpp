#include "diagnose/address_book.h"

#include <algorithm>

#include "devices/switches/switch_os.h"
#include "evidence/device_facts.h"

namespace starctl {
namespace {

// The device's own addresses take precedence over the cable sheet's.
std::vector<InterfaceAddress> addresses_of(const Inventory& inventory, const ClusterFacts& facts, PortId port) {
  const Interface* interface = find_interface(inventory, port, facts[inventory[port].device]);
  if (interface != nullptr && !interface->addresses.empty()) return interface->addresses;
  if (const auto planned = inventory[port].address) return {*planned};
  return {};
}

}  // namespace

AddressBook::AddressBook(const Inventory& inventory, const ClusterFacts& facts) : inventory_(inventory), facts_(facts) {
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (inventory.owner(port).is_host()) continue;
    const PlaneId plane = inventory[cable_of(port)].plane;
    const Hop hop{inventory[port].device, port};
    for (const auto& address : addresses_of(inventory, facts, port)) add(plane, address.ip, hop);
    const Interface* interface = find_interface(inventory, port, facts[inventory[port].device]);
    if (interface == nullptr) continue;
    for (const auto& address : interface->ipv6_addresses) add(plane, address.ip, hop);
  }
  for (const auto& [id, flow] : facts.sweep.flows) {
    if (flow.trace.round_trip && flow.trace.real_source_port != 0 && !flow.has_unknown_member &&
        flow.trace.hops.size() < flow.planned_hops)
      hiding_planes_.insert(inventory[cable_of(flow.from)].plane);
  }
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    if (!inventory.devices()[i].is_host()) add_switch(id_at<DeviceId>(i), facts.devices[i]);
  }
  infer_from_peers();
  distrust_contradicted_ports();
}

// An address that several ports share identifies only their switch. One that several switches share identifies nothing.
void AddressBook::add(PlaneId plane, const IpAddress& address, Hop owner) {
  Hop& known = owners_.try_emplace({plane, address}, owner).first->second;
  if (known.device != owner.device) known = {};
  if (owner.ingress && known.ingress != owner.ingress) known.ingress.reset();
}

void AddressBook::add_switch(DeviceId device, const DeviceFacts& facts) {
  // Without icmp_errors_use_inbound_ifaddr, Linux replies from its port to the sender, which may not be the ingress.
  if (facts.answers_from_ingress == false) names_only_itself_.insert(device);
  if (!facts.interfaces) return;
  std::set<PlaneId> planes;
  for (const PortId port : inventory_.ports_of(device)) planes.insert(inventory_[cable_of(port)].plane);
  for (const PlaneId plane : planes) {
    for (const Interface& interface : *facts.interfaces) {
      for (const auto& address : all_addresses(interface)) add(plane, address.ip, {device});
    }
  }
}

// The addresses of a switch that was not read follow from its neighbours' /31 networks.
void AddressBook::infer_from_peers() {
  for (std::size_t i = 0; i < inventory_.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (inventory_.owner(port).is_host() || !addresses_of(inventory_, facts_, port).empty()) continue;
    for (const auto& theirs : addresses_of(inventory_, facts_, peer_of(port))) {
      if (const auto own = point_to_point_peer(theirs))
        owners_.try_emplace({inventory_[cable_of(port)].plane, *own}, Hop{inventory_[port].device, port});
    }
  }
}

// If a switch replies from an unplanned port and its ICMP setting is unknown, suspect the setting and not the cable.
void AddressBook::distrust_contradicted_ports() {
  for (const auto& [id, flow] : facts_.sweep.flows) {
    std::optional<DeviceId> previous = inventory_[flow.from].device;
    if (flow.has_unknown_member) continue;
    for (const Hop& hop : traced_hops_of(flow)) {
      if (previous && hop.ingress && hop.device && !facts_[*hop.device].answers_from_ingress.has_value() &&
          inventory_[peer_of(*hop.ingress)].device != previous) {
        names_only_itself_.insert(*hop.device);
      }
      previous = hop.device;
    }
  }
}

// Whether a reply really came from the ingress port. distrust_contradicted_ports cannot tell on parallel links, where
// the wrong port leads to the right neighbour. Over IPv6, Linux always replies from its port towards the sender.
bool AddressBook::is_ingress_credible(PortId port, const IpAddress& answered_from) const {
  const DeviceId device = inventory_.device_at(port);
  const auto setting = facts_[device].answers_from_ingress;
  if (names_only_itself_.contains(device)) return false;
  if (setting.has_value()) return !answered_from.is_ipv6();
  if (switch_os(inventory_[device].os).always_answers_from_ingress) return true;
  return std::ranges::none_of(inventory_.ports_of(device), [&](PortId other) {
    return other != port && inventory_.device_at(peer_of(other)) == inventory_.device_at(peer_of(port));
  });
}

// A lookup or a counter shows only the egress port. If the other address of that port's /31 is not on the planned peer,
// the cable really ends at the port that has the address.
PortId AddressBook::really_entered(PortId planned) const {
  const PortId sender = peer_of(planned);
  const Interface* interface = find_interface(inventory_, sender, facts_[inventory_.device_at(sender)]);
  if (interface == nullptr || interface->addresses.size() != 1 || !inventory_.is_uplink(cable_of(planned)))
    return planned;
  const auto far = point_to_point_peer(interface->addresses.front());
  const auto owner = far ? owners_.find({inventory_[cable_of(planned)].plane, *far}) : owners_.end();
  return owner != owners_.end() ? owner->second.ingress.value_or(planned) : planned;
}

std::vector<Hop> AddressBook::hops_of(const TracedFlow& flow) const {
  auto hops = traced_hops_of(flow);
  if (hops.size() < flow.entries.size()) hops.assign(flow.entries.size(), {});
  if (hops.size() != flow.entries.size()) return hops;
  for (std::size_t i = 0; i < hops.size(); ++i) {
    if (!flow.entries[i] || hops[i].ingress) continue;
    // The lookup or the counter was read on the previous switch.
    if (i > 0 && !hops[i - 1].device) hops[i - 1].device = inventory_.device_at(peer_of(*flow.entries[i]));
    const PortId entry = really_entered(*flow.entries[i]);
    // Lookups and counters follow the plan. After a cable that leads to another switch, they describe the wrong switch.
    // No flow reaches its last leaf over such a cable.
    const bool leads_elsewhere = inventory_.device_at(entry) != inventory_.device_at(*flow.entries[i]);
    if (leads_elsewhere && i + 1 == hops.size()) break;
    if (!hops[i].device || hops[i].device == inventory_.device_at(entry))
      hops[i] = {inventory_.device_at(entry), entry};
    if (leads_elsewhere) break;
  }
  return hops;
}

std::vector<Hop> AddressBook::traced_hops_of(const TracedFlow& flow) const {
  const PlaneId plane = inventory_[cable_of(flow.from)].plane;
  std::vector<Hop> hops;
  for (const auto& address : flow.trace.hops) {
    const auto owner = address ? owners_.find({plane, *address}) : owners_.end();
    Hop& hop = hops.emplace_back(owner == owners_.end() ? Hop{} : owner->second);
    // The same switch twice in a row is a late ICMP reply that quotes too little of the probe to be matched.
    if (hops.size() > 1 && hop.device && hop.device == hops[hops.size() - 2].device) hop = {};
    if (hop.ingress && !is_ingress_credible(*hop.ingress, *address)) hop.ingress.reset();
  }
  // Only a reply from the destination shows how many switches were hidden, and so where the later hops lie.
  if (!flow.trace.round_trip && hops.size() > 1 && hiding_planes_.contains(plane)) hops.resize(1);
  return hops;
}

}  // namespace starctl
