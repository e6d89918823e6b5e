#include <algorithm>
#include <set>

#include "core/text.h"
#include "isolate/isolation_plan.h"

namespace starctl {
namespace {

// One plane's working cables. In a plane with strict tiers, traffic goes up and then down, and never up again.
class LivePlane {
 public:
  LivePlane(const Inventory& inventory, PlaneId plane, const std::vector<bool>& live)
      : inventory_(inventory), plane_(plane), live_(live) {
    for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
      if (inventory.cables()[i].plane != plane) continue;
      const auto [a, b] = ends_of(id_at<CableId>(i));
      const auto [low, high] = std::minmax(inventory.owner(a).role, inventory.owner(b).role);
      has_tiers_ = has_tiers_ && low != high && (low != Role::host || high == Role::leaf);
    }
  }

  bool carries(PortId port) const {
    return inventory_[cable_of(port)].plane == plane_ && live_[index_of(cable_of(port))];
  }

  // The switches, or hosts, that a device is cabled to.
  std::set<DeviceId> neighbours_of(DeviceId device) const {
    std::set<DeviceId> found;
    for (const PortId port : inventory_.ports_of(device)) {
      if (carries(port)) found.insert(inventory_.device_at(peer_of(port)));
    }
    return found;
  }

  // By DeviceId, whether traffic from this device can reach that switch.
  std::vector<bool> reached_from(DeviceId origin) const {
    std::vector<bool> reached(inventory_.devices().size());
    std::vector<DeviceId> found = {origin};
    reached[index_of(origin)] = true;
    for (const bool upwards : {true, false}) {
      for (std::size_t i = 0; i < found.size(); ++i) {
        const Role role = inventory_[found[i]].role;
        for (const PortId port : inventory_.ports_of(found[i])) {
          const DeviceId next = inventory_.device_at(peer_of(port));
          if (reached[index_of(next)] || !carries(port) || inventory_[next].is_host()) continue;
          if (has_tiers_ && (inventory_[next].role > role) != upwards) continue;
          reached[index_of(next)] = true;
          found.push_back(next);
        }
      }
    }
    return reached;
  }

  // The leaves below this switch, which its inter-switch links can affect. In a plane without tiers, the switch itself.
  std::set<DeviceId> leaves_under(DeviceId device) const {
    if (!has_tiers_ || inventory_[device].role == Role::leaf) return {device};
    std::set<DeviceId> leaves;
    for (const DeviceId next : neighbours_of(device)) {
      if (inventory_[next].role < inventory_[device].role) leaves.merge(leaves_under(next));
    }
    return leaves;
  }

  bool is_cabled_to(DeviceId host, const std::vector<bool>& devices) const {
    const auto ports = inventory_.ports_of(host);
    return std::ranges::any_of(
        ports, [&](PortId port) { return carries(port) && devices[index_of(inventory_.device_at(peer_of(port)))]; });
  }

  bool has_hosts(DeviceId device) const {
    const auto ports = inventory_.ports_of(device);
    return std::ranges::any_of(ports, [&](PortId port) {
      return inventory_[cable_of(port)].plane == plane_ && inventory_.owner(peer_of(port)).is_host();
    });
  }

 private:
  const Inventory& inventory_;
  PlaneId plane_;
  const std::vector<bool>& live_;
  bool has_tiers_ = true;
};

std::optional<std::string> leaf_cut_off(const Inventory& inventory, const LivePlane& before, const LivePlane& after,
                                        DeviceId origin, std::optional<DeviceId> leaving) {
  const auto was = before.reached_from(origin);
  const auto is = after.reached_from(origin);
  std::optional<DeviceId> stays = before.has_hosts(origin) ? std::optional(origin) : std::nullopt;
  std::optional<DeviceId> lost;
  for (std::size_t i = 0; i < was.size(); ++i) {
    const auto other = id_at<DeviceId>(i);
    if (!was[i] || other == leaving || !before.has_hosts(other)) continue;
    auto& side = is[i] ? stays : lost;
    if (!side) side = other;
  }
  if (!stays || !lost) return std::nullopt;
  return fmt::format("{} could no longer reach {}", inventory[*stays].name, inventory[*lost].name);
}

std::optional<std::string> host_cut_off(const Inventory& inventory, PlaneId plane, const LivePlane& before,
                                        const LivePlane& after, DeviceId host) {
  if (after.neighbours_of(host).empty())
    return fmt::format("{} would have no cable left in the plane {}", inventory[host].name, inventory[plane].name);
  const auto was = before.reached_from(host);
  const auto is = after.reached_from(host);
  for (std::size_t i = 0; i < was.size(); ++i) {
    const auto other = id_at<DeviceId>(i);
    if (other != host && inventory[other].is_host() && before.is_cabled_to(other, was) &&
        !after.is_cabled_to(other, is))
      return fmt::format("{} could no longer reach {}", inventory[host].name, inventory[other].name);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> cut_off_by(const Inventory& inventory, const std::vector<bool>& before,
                                      const std::vector<bool>& after, std::optional<DeviceId> leaving) {
  std::map<PlaneId, std::set<DeviceId>> touched;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const bool is_lower = inventory.owner(port).role <= inventory.owner(peer_of(port)).role;
    if (before[i / 2] && !after[i / 2] && inventory.device_at(port) != leaving &&
        (is_lower || (inventory.device_at(peer_of(port)) == leaving && !inventory.owner(port).is_host())))
      touched[inventory[cable_of(port)].plane].insert(inventory.device_at(port));
  }
  for (const auto& [plane, devices] : touched) {
    const LivePlane was(inventory, plane, before);
    const LivePlane is(inventory, plane, after);
    std::set<DeviceId> origins;
    for (const DeviceId device : devices) {
      if (!inventory[device].is_host()) {
        origins.merge(was.leaves_under(device));
      } else if (auto why = host_cut_off(inventory, plane, was, is, device)) {
        return why;
      }
    }
    if (leaving) origins.erase(*leaving);
    for (const DeviceId origin : origins) {
      if (auto why = leaf_cut_off(inventory, was, is, origin, leaving)) return why;
    }
  }
  return std::nullopt;
}

}  // namespace starctl
