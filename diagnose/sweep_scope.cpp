#include "diagnose/sweep_scope.h"

#include "evidence/device_facts.h"

namespace starctl {
namespace {

bool is_down(const Inventory& inventory, const ClusterFacts& facts, CableId cable) {
  return std::ranges::any_of(ends_of(cable), [&](PortId end) {
    const Interface* interface = find_interface(inventory, end, facts[inventory[end].device]);
    return interface != nullptr && interface->state && interface->state != LinkState::up;
  });
}

std::optional<std::string> reason_to_skip(const Inventory& inventory, CableId cable, const ClusterFacts& facts,
                                          const std::vector<bool>& takes_part) {
  if (inventory.touches_planned_device(cable)) return "one end is only planned";
  for (const PortId end : ends_of(cable)) {
    if (!inventory.owner(end).is_host()) continue;
    if (!inventory.owner(end).has_login()) return "its host has no login to probe from";
    if (!takes_part[index_of(inventory[end].device)]) return "its host was left out of this stage";
  }
  return is_down(inventory, facts, cable) ? std::optional("it is down") : std::nullopt;
}

}  // namespace

SweepScope::SweepScope(const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                       const std::vector<DeviceId>& hosts)
    : inventory_(inventory), scope_(scope), between_(inventory.cables().size()) {
  std::vector<bool> takes_part(inventory.devices().size());
  for (const DeviceId host : hosts) takes_part[index_of(host)] = true;
  std::vector<CableId> down;
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto cable = id_at<CableId>(i);
    if (is_down(inventory, facts, cable)) down.push_back(cable);
    untested_.push_back(scope.has(cable) ? reason_to_skip(inventory, cable, facts, takes_part)
                                         : "it is outside the selection");
    for (const PortId end : ends_of(cable)) {
      if (must_measure(cable) && inventory.owner(end).is_host()) host_ports_.push_back(end);
    }
  }
  topologies_.reserve(inventory.planes().size());
  for (std::size_t plane = 0; plane < inventory.planes().size(); ++plane) add_plane(id_at<PlaneId>(plane), down);
}

// An inter-switch link is skipped if only unprobed hosts would use it. One that no host can use is reported uncovered.
void SweepScope::add_plane(PlaneId plane, const std::vector<CableId>& down) {
  const Topology& topology = topologies_.emplace_back(inventory_, plane, down);
  const auto leaves = topology.leaves_of(host_ports_);
  const auto used_now = topology.cables_between(leaves);

  std::vector<PortId> every_host_port;
  bool partly_planned = false;
  for (std::size_t i = 0; i < inventory_.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (inventory_[cable_of(port)].plane != plane) continue;
    partly_planned = partly_planned || inventory_.owner(port).is_planned();
    if (inventory_.owner(port).is_host()) every_host_port.push_back(port);
  }
  const Topology whole(inventory_, plane);
  const auto every_leaf = whole.leaves_of(every_host_port);
  const auto used_ever = every_leaf == leaves ? used_now : whole.cables_between(every_leaf);

  for (std::size_t i = 0; i < inventory_.cables().size(); ++i) {
    const auto cable = id_at<CableId>(i);
    if (!topology.has(cable) || !must_measure(cable)) continue;
    between_[i] = used_now[i] || !inventory_.is_uplink(cable);
    if (!between_[i] && (used_ever[i] || partly_planned))
      untested_[i] = "only hosts that are not being probed would send across it";
  }
}

}  // namespace starctl
