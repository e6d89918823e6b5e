#pragma once

#include <optional>
#include <span>
#include <vector>

#include "inventory/inventory.h"

namespace starctl {

// One plane as a graph of switches. Traffic is assumed to follow shortest paths, and hosts never forward. Cables to
// devices in the `planned` state are left out. Not thread-safe, because distances are cached.
class Topology {
 public:
  static constexpr int kUnreachable = 255;

  Topology(const Inventory& inventory, PlaneId plane, const std::vector<CableId>& without = {});

  const Inventory& inventory() const { return inventory_; }
  bool has(CableId cable) const { return present_[index_of(cable)]; }
  DeviceId far_device(PortId port) const { return inventory_.device_at(peer_of(port)); }

  // A switch's ports that lead to other switches, in any tier.
  std::span<const PortId> uplinks_of(DeviceId device) const { return uplinks_[index_of(device)]; }

  // The number of links between two switches. Results are cached per `origin`, so pass the leaf as `origin`.
  int distance(DeviceId origin, DeviceId other) const;

  // A switch's ports on shortest paths to `goal`.
  std::vector<PortId> next_hops_to(DeviceId from, DeviceId goal) const;

  // The number of switches between two host ports, or nothing if there is no path.
  std::optional<int> switches_between(PortId from, PortId to) const;

  // Picks the nearest pair of leaves with a shortest path that crosses an inter-switch link into the port `arrival`.
  // `turn` chooses among equally near pairs.
  std::optional<std::pair<DeviceId, DeviceId>> leaves_across(PortId arrival, const std::vector<DeviceId>& leaves,
                                                             std::size_t turn = 0) const;

  // For each cable, whether it is an inter-switch link on a shortest path between two of these leaves.
  std::vector<bool> cables_between(const std::vector<DeviceId>& leaves) const;

  // The switches that these host ports are cabled to, each once.
  std::vector<DeviceId> leaves_of(const std::vector<PortId>& host_ports) const;

 private:
  const Inventory& inventory_;
  std::vector<bool> present_;
  std::vector<std::vector<PortId>> uplinks_;
  std::vector<std::vector<std::uint32_t>> neighbours_;  // by `rank_`, as are the distances
  std::vector<std::uint32_t> rank_;                     // by DeviceId: its index among the switches
  mutable std::vector<std::vector<std::uint8_t>> distances_;
};

}  // namespace starctl
