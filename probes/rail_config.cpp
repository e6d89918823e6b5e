#include "probes/rail_config.h"

#include "evidence/device_facts.h"
#include "evidence/traffic_class.h"

namespace starctl {

RailConfig rail_config_of(const Cluster& cluster, PortId port) {
  const Inventory& inventory = cluster.inventory;
  const DeviceId host = inventory[port].device;
  const DeviceFacts& facts = cluster.facts[host];
  const Plane& plane = inventory.plane_of(port);
  const RdmaPort* rdma = plane.transport == Transport::ethernet ? nullptr : find_rdma_port(inventory, port, facts);
  RailConfig use{
      .name = fmt::format("{} {}", inventory[host].name, rdma != nullptr ? rdma->name() : inventory[port].name),
      .traffic_class = traffic_class_of(inventory, cluster.facts, inventory[cable_of(port)].plane),
      .service_level = plane.service_level.value_or(0),
      .partition = plane.partition};
  if (rdma != nullptr) {
    use.device = rdma->device;
    use.port = static_cast<std::uint8_t>(rdma->number);
  }
  if (const auto pinned = cluster.profile_of(host).nic.gid_index; pinned && plane.transport == Transport::roce)
    use.gid_index = static_cast<std::uint8_t>(*pinned);

  const Interface* interface = find_addressed_interface(inventory, port, facts);
  if (interface == nullptr) return use;
  use.interface = interface->name;
  for (const InterfaceAddress& own : all_addresses(*interface)) {
    if (!use.address || (inventory[port].address && inventory[port].address->ip == own.ip)) use.address = own.ip;
  }
  return use;
}

}  // namespace starctl
