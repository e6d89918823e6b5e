#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

std::vector<PortId> live_planned_ports(const Host& host) {
  std::vector<PortId> ports;
  for (const PortId port : host.cluster.inventory.ports_of(host.id)) {
    if (host.cluster.scope.has(cable_of(port)) && !host.cluster.inventory.touches_planned_device(cable_of(port)))
      ports.push_back(port);
  }
  return ports;
}

std::vector<Nic> unplanned_nics(const Host& host) {
  const auto& ports = *host.facts.rdma;
  const bool has_physical = !std::ranges::all_of(ports, &RdmaPort::is_virtual_function);
  // If the profile sets no rate, slower ports are assumed to be for storage or management. rdma.rate checks them.
  auto least = host.profile.nic.rate;
  for (const RdmaPort& port : ports) {
    if (!host.profile.nic.rate && !host.is_pasted() && port.state == LinkState::up) least = std::max(least, port.rate);
  }
  std::vector<Nic> nics;
  for (const RdmaPort& port : ports) {
    if (port.state == LinkState::up && !(has_physical && port.is_virtual_function) && port.rate >= least)
      nics.push_back({&port, port.interface});
  }
  return nics;
}

// Replaces each bond with its members, because optics, QoS and link counters belong to the members.
std::vector<Nic> with_bonds_split(const Host& host, const std::vector<Nic>& nics) {
  std::vector<Nic> members;
  for (const Nic& nic : nics) {
    const std::size_t before = members.size();
    for (const Interface& each : host.facts.interfaces.or_empty()) {
      if (!each.master.empty() && each.master == nic.interface) members.push_back({nic.port, each.name, nic.planned});
    }
    if (members.size() == before) members.push_back(nic);
  }
  return members;
}

// The interface that has a port's address: the port itself, its bond, or a VLAN on it.
const Interface* address_holder(const Host& host, const std::string& name) {
  for (const Interface& each : *host.facts.interfaces) {
    if (each.name != name || each.is_rdma_device || each.state != LinkState::up) continue;
    if (!each.addresses.empty()) return &each;
    for (const Interface& master : *host.facts.interfaces) {
      if ((master.name == each.master || master.parent == name) && !master.addresses.empty()) return &master;
    }
  }
  return nullptr;
}

}  // namespace

std::vector<PortId> planned_rdma_ports(const Host& host) {
  auto ports = live_planned_ports(host);
  std::erase_if(ports,
                [&](PortId port) { return host.cluster.inventory.plane_of(port).transport == Transport::ethernet; });
  return ports;
}

std::vector<Nic> known_nics_in_use(const Host& host) {
  if (!host.facts.rdma) return {};
  std::vector<Nic> nics = !host.has_planned_ports() ? unplanned_nics(host) : std::vector<Nic>();
  for (const PortId id : planned_rdma_ports(host)) {
    const RdmaPort* port = rdma_port_behind(host, id);
    if (port == nullptr) continue;
    const Interface* interface = find_interface(host.cluster.inventory, id, host.facts);
    nics.push_back({port, interface->is_rdma_device ? port->interface : interface->name, id});
  }
  return with_bonds_split(host, nics);
}

std::vector<Nic> nics_in_use(const Host& host, std::optional<LinkLayer> layer) {
  const bool may_have_some = !host.has_planned_ports() || !planned_rdma_ports(host).empty();
  if (may_have_some && !host.has(host.facts.rdma)) return {};
  auto nics = known_nics_in_use(host);
  // EFA has none of the settings and counters that these checks read.
  std::erase_if(
      nics, [&](const Nic& nic) { return layer ? nic.port->layer != *layer : nic.port->layer == LinkLayer::other; });
  if (nics.empty()) host.on().skip(layer ? "no RoCE port in use" : "no RoCE or InfiniBand port in use");
  return nics;
}

Findings::Subject on_link(const Host& host, const std::string& name) {
  for (const Nic& nic : known_nics_in_use(host)) {
    if (nic.planned && (name == nic.port->name() || name == nic.interface || name == nic.port->pci_address))
      return host.findings.on(*nic.planned);
  }
  return host.on(name);
}

Judgement<Cluster> each_nic(void (*judge)(const Host&, const Nic&), std::optional<LinkLayer> layer) {
  return each_host([=](const Host& host) {
    for (const Nic& nic : nics_in_use(host, layer)) judge(host, nic);
  });
}

std::vector<const Interface*> rails_of(const Host& host) {
  if (host.skip_if(host.profile.nic.rail_routing != true, "the profile does not require it")) return {};
  if (!host.has(host.facts.interfaces)) return {};
  const Inventory& inventory = host.cluster.inventory;
  // The interfaces are in one vector, so a set of pointers keeps their order.
  std::map<PlaneId, std::set<const Interface*>> by_plane;
  for (const PortId port : live_planned_ports(host)) {
    const Interface* interface = find_interface(inventory, port, host.facts);
    if (interface != nullptr) by_plane[inventory[cable_of(port)].plane].insert(address_holder(host, interface->name));
  }
  if (inventory.ports_of(host.id).empty()) {
    for (const Nic& nic : known_nics_in_use(host)) by_plane[{}].insert(address_holder(host, nic.interface));
  }
  std::vector<const Interface*> rails;
  for (auto& [plane, own] : by_plane) {
    own.erase(nullptr);
    if (own.size() > 1) rails.insert(rails.end(), own.begin(), own.end());
  }
  if (rails.empty()) host.on().skip("fewer than two rails have addresses");
  return rails;
}

std::map<std::string, const std::map<std::string, Counter>*> counters_in_use(const Host& host) {
  std::map<std::string, const std::map<std::string, Counter>*> counters;
  const auto& all = host.facts.counters;
  if (host.is_pasted()) {
    if (all) counters[""] = &all->by_port.begin()->second;
    return counters;
  }
  const auto nics = nics_in_use(host);
  if (nics.empty() || !host.has(all)) return counters;
  for (const Nic& nic : nics) {
    for (const auto& name : {nic.port->name(), nic.interface}) {
      if (all->by_port.contains(name)) counters[name] = &all->by_port.at(name);
    }
    if (!counters.contains(nic.port->name()) && !counters.contains(nic.interface))
      host.on(nic.port->name())
          .error({"the port has no counters", "Waive this check if the driver has none.", ErrorKind::not_installed});
  }
  return counters;
}

}  // namespace starctl::checks
