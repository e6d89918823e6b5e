#include "checks/nic/nics.h"

#include <algorithm>
#include <set>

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
  const bool has_physical =
      std::any_of(ports.begin(), ports.end(), [](const auto& port) { return !port.is_virtual_function; });
  // Unless the profile says, slower ports are taken for storage's and management's. rdma.rate finds one that fell
  // behind.
  auto least = host.profile.nic.rate;
  for (const RdmaPort& port : ports) {
    if (!host.profile.nic.rate && !host.cluster.context.pasted && port.state == LinkState::up)
      least = std::max(least, port.rate);
  }
  std::vector<Nic> nics;
  for (const RdmaPort& port : ports) {
    if (port.state == LinkState::up && !(has_physical && port.is_virtual_function) && port.rate >= least)
      nics.push_back({&port, port.interface});
  }
  return nics;
}

// Optics, QoS and the wire's counters belong to a bond's legs.
std::vector<Nic> with_bonds_split(const Host& host, const std::vector<Nic>& nics) {
  std::vector<Nic> legs;
  for (const Nic& nic : nics) {
    const std::size_t before = legs.size();
    for (const Interface& each : host.facts.interfaces.or_empty()) {
      if (!each.master.empty() && each.master == nic.interface) legs.push_back({nic.port, each.name, nic.planned});
    }
    if (legs.size() == before) legs.push_back(nic);
  }
  return legs;
}

// The interface that holds a port's address: its own, its bond, or a VLAN on it.
const Interface* addressed(const Host& host, const std::string& name) {
  for (const Interface& each : *host.facts.interfaces) {
    if (each.name != name || each.is_rdma_device || each.state != LinkState::up) continue;
    if (!each.addresses.empty()) return &each;
    for (const Interface& master : *host.facts.interfaces) {
      if ((master.name == each.master || master.parent == name) && !master.addresses.empty()) return &master;
    }
  }
  return nullptr;
}

Judgement<Cluster> each_nic_of(std::optional<LinkLayer> layer, void (*judge)(const Host&, const Nic&)) {
  return each_host([=](const Host& host) {
    for (const Nic& nic : nics_in_use(host, layer)) judge(host, nic);
  });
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
  std::vector<Nic> nics = host.cluster.inventory.ports_of(host.id).empty() ? unplanned_nics(host) : std::vector<Nic>();
  for (const PortId id : planned_rdma_ports(host)) {
    const RdmaPort* port = rdma_port_behind(host, id);
    if (port == nullptr) continue;
    const Interface* interface = find_interface(host.cluster.inventory, id, host.facts);
    nics.push_back({port, interface->is_rdma_device ? port->interface : interface->name, id});
  }
  return with_bonds_split(host, nics);
}

std::vector<Nic> nics_in_use(const Host& host, std::optional<LinkLayer> layer) {
  const bool may_have_some = host.cluster.inventory.ports_of(host.id).empty() || !planned_rdma_ports(host).empty();
  if (may_have_some && !host.has(host.facts.rdma)) return {};
  auto nics = known_nics_in_use(host);
  // EFA has none of the settings and counters that are judged.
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

Judgement<Cluster> each_nic(void (*judge)(const Host&, const Nic&)) { return each_nic_of(std::nullopt, judge); }
Judgement<Cluster> each_roce_nic(void (*judge)(const Host&, const Nic&)) {
  return each_nic_of(LinkLayer::ethernet, judge);
}

std::vector<const Interface*> rails_of(const Host& host) {
  if (!host.has(host.facts.interfaces)) return {};
  const Inventory& inventory = host.cluster.inventory;
  // Interfaces lie in one list, so a set of them keeps its order.
  std::map<PlaneId, std::set<const Interface*>> by_plane;
  for (const PortId port : live_planned_ports(host)) {
    const Interface* interface = find_interface(inventory, port, host.facts);
    if (interface != nullptr) by_plane[inventory[cable_of(port)].plane].insert(addressed(host, interface->name));
  }
  if (inventory.ports_of(host.id).empty()) {
    for (const Nic& nic : known_nics_in_use(host)) by_plane[{}].insert(addressed(host, nic.interface));
  }
  std::vector<const Interface*> rails;
  for (auto& [plane, own] : by_plane) {
    own.erase(nullptr);
    if (own.size() > 1) rails.insert(rails.end(), own.begin(), own.end());
  }
  if (rails.empty()) host.on().skip("no two rails with addresses");
  return rails;
}

std::map<std::string, const std::map<std::string, Counter>*> counters_in_use(const Host& host) {
  std::map<std::string, const std::map<std::string, Counter>*> counters;
  const auto& all = host.facts.counters;
  if (host.cluster.context.pasted) {
    if (all) counters[""] = &all->by_port.begin()->second;
    return counters;
  }
  const auto nics = nics_in_use(host);
  if (nics.empty() || !host.has(all)) return counters;
  for (const Nic& nic : nics) {
    bool any = false;
    for (const auto& name : {nic.port->name(), nic.interface}) {
      if (!all->by_port.contains(name)) continue;
      counters[name] = &all->by_port.at(name);
      any = true;
    }
    if (!any)
      host.on(nic.port->name())
          .error({"the port has no counters", "Waive this for a driver that has none.", ErrorKind::not_installed});
  }
  return counters;
}

}  // namespace starctl::checks
