#include "inventory/topology.h"

#include <algorithm>
#include <random>
#include <set>

namespace starctl {

Topology::Topology(const Inventory& inventory, PlaneId plane, const std::vector<CableId>& without)
    : inventory_(inventory),
      present_(inventory.cables().size()),
      uplinks_(inventory.devices().size()),
      rank_(inventory.devices().size()) {
  std::uint32_t switches = 0;
  for (std::size_t i = 0; i < rank_.size(); ++i) {
    if (!inventory.devices()[i].is_host()) rank_[i] = switches++;
  }
  neighbours_.resize(switches);
  distances_.resize(switches);
  for (std::size_t i = 0; i < present_.size(); ++i) {
    present_[i] = inventory.cables()[i].plane == plane && !inventory.touches_planned_device(id_at<CableId>(i));
  }
  for (const CableId cable : without) present_[index_of(cable)] = false;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (!has(cable_of(port)) || !inventory.is_uplink(cable_of(port))) continue;
    const std::size_t device = index_of(inventory[port].device);
    uplinks_[device].push_back(port);
    neighbours_[rank_[device]].push_back(rank_[index_of(far_device(port))]);
  }
}

int Topology::distance(DeviceId origin, DeviceId other) const {
  if (inventory_[origin].is_host() || inventory_[other].is_host()) return kUnreachable;
  auto& known = distances_[rank_[index_of(origin)]];
  if (known.empty()) {
    known.assign(neighbours_.size(), kUnreachable);
    std::vector<std::uint32_t> queue{rank_[index_of(origin)]};
    known[queue.front()] = 0;
    for (std::size_t next = 0; next < queue.size() && known[queue[next]] < kUnreachable - 1; ++next) {
      for (const std::uint32_t neighbour : neighbours_[queue[next]]) {
        if (known[neighbour] != kUnreachable) continue;
        known[neighbour] = static_cast<std::uint8_t>(known[queue[next]] + 1);
        queue.push_back(neighbour);
      }
    }
  }
  return known[rank_[index_of(other)]];
}

std::vector<PortId> Topology::next_hops_to(DeviceId from, DeviceId goal) const {
  std::vector<PortId> ways;
  const int left = distance(goal, from);
  for (const PortId uplink : uplinks_of(from)) {
    if (distance(goal, far_device(uplink)) < left) ways.push_back(uplink);
  }
  return ways;
}

std::optional<int> Topology::switches_between(PortId from, PortId to) const {
  if (!has(cable_of(from)) || !has(cable_of(to))) return std::nullopt;
  if (peer_of(from) == to) return 0;
  const int uplinks = distance(far_device(from), far_device(to));
  return uplinks == kUnreachable ? std::nullopt : std::optional(uplinks + 1);
}

std::optional<std::pair<DeviceId, DeviceId>> Topology::leaves_across(PortId arrival,
                                                                     const std::vector<DeviceId>& leaves,
                                                                     std::size_t turn) const {
  const DeviceId near = far_device(arrival);
  const DeviceId far = inventory_[arrival].device;
  using Ranked = std::vector<std::pair<int, DeviceId>>;
  Ranked before;
  Ranked after;
  for (const DeviceId leaf : leaves) {
    const int to_near = distance(leaf, near);
    const int to_far = distance(leaf, far);
    if (to_near < to_far) before.emplace_back(to_near, leaf);
    if (to_far < to_near) after.emplace_back(to_far, leaf);
  }
  std::minstd_rand random(static_cast<unsigned>(turn + 1));
  for (Ranked* side : {&before, &after}) {
    std::shuffle(side->begin(), side->end(), random);
    std::ranges::stable_sort(*side, [](const auto& a, const auto& b) { return a.first < b.first; });
  }
  for (const auto& [to_near, source] : before) {
    for (const auto& [from_far, destination] : after) {
      if (distance(source, destination) == to_near + 1 + from_far) return std::pair(source, destination);
    }
  }
  return std::nullopt;
}

std::vector<bool> Topology::cables_between(const std::vector<DeviceId>& leaves) const {
  std::vector<bool> between(present_.size());
  std::vector<bool> leads_to_leaf(uplinks_.size());
  std::vector<DeviceId> queue;
  // From each leaf, walks back from all the others along its shortest paths.
  for (const DeviceId origin : leaves) {
    queue = leaves;
    leads_to_leaf.assign(uplinks_.size(), false);
    for (const DeviceId leaf : leaves) leads_to_leaf[index_of(leaf)] = true;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const int here = distance(origin, queue[next]);
      for (const PortId uplink : uplinks_of(queue[next])) {
        const DeviceId previous = far_device(uplink);
        if (distance(origin, previous) != here - 1) continue;
        between[index_of(cable_of(uplink))] = true;
        if (!leads_to_leaf[index_of(previous)]) queue.push_back(previous);
        leads_to_leaf[index_of(previous)] = true;
      }
    }
  }
  return between;
}

std::vector<DeviceId> Topology::leaves_of(const std::vector<PortId>& host_ports) const {
  std::set<DeviceId> leaves;
  for (const PortId port : host_ports) {
    if (has(cable_of(port)) && !inventory_[far_device(port)].is_host()) leaves.insert(far_device(port));
  }
  return {leaves.begin(), leaves.end()};
}

}  // namespace starctl
