#include "configure/affected_hosts.h"

#include "configure/waves.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

// Whether a switch that was read shows that the port carries nothing: it has no link, or its BGP session is not up.
bool is_seen_unused(const Inventory& inventory, const ClusterFacts& facts, PortId port) {
  const DeviceFacts& own = facts[inventory.device_at(port)];
  const PortTable* table = port_table_of(own);
  const Interface* interface = find_interface(inventory, port, own);
  const LinkPort* seen = table != nullptr && interface != nullptr ? table->find(interface->name) : nullptr;
  if (seen == nullptr) return false;
  const auto is_its_session = [&](const BgpSession& each) {
    return each.is_up() && runs_on(each, *seen, inventory[peer_of(port)].address);
  };
  return seen->state != LinkState::up || (inventory.has_planned_session(cable_of(port)) && inventory.owner(port).asn &&
                                          table->bgp && std::ranges::none_of(*table->bgp, is_its_session));
}

}  // namespace

std::vector<DeviceId> affected_hosts(const Inventory& inventory, const std::vector<DeviceId>& devices) {
  const std::set<DeviceId> changed(devices.begin(), devices.end());
  std::set<PlaneId> whole_planes;
  std::set<DeviceId> hosts;
  for (const DeviceId id : devices) {
    if (inventory[id].is_host()) hosts.insert(id);
    if (!is_above_leaves(inventory[id].role)) continue;
    for (const PortId port : inventory.ports_of(id)) whole_planes.insert(inventory[cable_of(port)].plane);
  }
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const DeviceId far = inventory.device_at(peer_of(port));
    if (inventory.owner(port).is_host() &&
        (whole_planes.contains(inventory[cable_of(port)].plane) || changed.contains(far)))
      hosts.insert(inventory.device_at(port));
  }
  std::erase_if(hosts, [&](DeviceId id) { return !inventory[id].has_login(); });
  return {hosts.begin(), hosts.end()};
}

std::set<DeviceId> devices_connected_to(const Inventory& inventory, const ClusterFacts& facts,
                                        const std::vector<DeviceId>& devices) {
  std::set<DeviceId> connected(devices.begin(), devices.end());
  for (std::vector<DeviceId> to_visit = devices; !to_visit.empty();) {
    const DeviceId device = to_visit.back();
    to_visit.pop_back();
    if (inventory[device].is_host()) continue;  // hosts do not forward
    for (const PortId port : inventory.ports_of(device)) {
      const PortId far = peer_of(port);
      if (connected.contains(inventory.device_at(far)) || is_seen_unused(inventory, facts, port) ||
          is_seen_unused(inventory, facts, far))
        continue;
      connected.insert(inventory.device_at(far));
      to_visit.push_back(inventory.device_at(far));
    }
  }
  return connected;
}

}  // namespace starctl::configure
