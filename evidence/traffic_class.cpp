#include "evidence/traffic_class.h"

#include <algorithm>

#include "evidence/device_facts.h"

namespace starctl {
namespace {

using DscpVotes = std::array<std::size_t, std::tuple_size_v<DscpMap>>;

// An interface votes for each DSCP that it maps to a priority with PFC. Returns false if its settings were not read.
bool add_votes(const DeviceFacts& facts, const std::string& interface, DscpVotes& votes) {
  const auto map = facts.dscp.or_empty().find(interface);
  const auto pfc = facts.pfc.or_empty().find(interface);
  if (map == facts.dscp.or_empty().end() || pfc == facts.pfc.or_empty().end() || !map->second || !pfc->second)
    return false;
  for (std::size_t dscp = 0; dscp < votes.size(); ++dscp) {
    const auto priority = map->second->at(dscp);
    if (priority && std::ranges::count(*pfc->second, *priority) > 0) ++votes.at(dscp);
  }
  return true;
}

Dscp dscp_of_hosts(const Inventory& inventory, const ClusterFacts& facts, PlaneId plane) {
  DscpVotes votes{};
  std::size_t voters = 0;
  for (std::size_t i = 0; i < facts.devices.size() && voters < kHostsAskedForDscp; ++i) {
    if (!facts.devices[i].dscp) continue;  // only hosts have it
    bool was_read = false;
    for (const PortId port : inventory.ports_of(id_at<DeviceId>(i))) {
      const Interface* interface = find_interface(inventory, port, facts.devices[i]);
      if (inventory[cable_of(port)].plane == plane && interface != nullptr)
        was_read |= add_votes(facts.devices[i], interface->name, votes);
    }
    voters += was_read ? 1 : 0;
  }
  const auto* const most = std::ranges::max_element(votes);
  return *most > votes.at(Plane::kUsualDscp) ? static_cast<Dscp>(most - votes.begin()) : Plane::kUsualDscp;
}

}  // namespace

std::uint8_t traffic_class_of(const Inventory& inventory, const ClusterFacts& facts, PlaneId plane) {
  const auto stated = inventory[plane].dscp;
  if (inventory[plane].transport != Transport::roce) return static_cast<std::uint8_t>(stated.value_or(0) * 4);
  return traffic_class_of(stated ? *stated : dscp_of_hosts(inventory, facts, plane));  // also marks it ECN-capable
}

}  // namespace starctl
