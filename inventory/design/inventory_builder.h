#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/host_set.h"
#include "core/text.h"
#include "inventory/design/design.h"

namespace starctl {

constexpr std::int64_t kMostGeneratedCables = 500'000;

// How many servers' ports share one of a switch's cages, through a splitter cable.
inline int ports_per_cage(const PlaneDesign& design) {
  const std::uint64_t each = design.plane.speed.value_or(design.uplink_speed).megabits;
  for (const int parts : {2, 4}) {
    if (design.uplink_speed.megabits == each * parts && design.plane.transport != Transport::infiniband) return parts;
  }
  return 1;
}

// The name of a server's port on a rail. `half` selects one of the two ports of a dual-port NIC.
inline std::string leg_name(const PlaneDesign& design, int rail, int half) {
  if (!design.dual) return design.ports[rail];
  return design.plane.transport == Transport::infiniband ? fmt::format("{}/{}", design.ports[rail], half + 1)
                                                         : fmt::format("{}p{}", design.ports[rail], half);
}

// Assigns the names, racks, addresses and labels of a generated inventory.
class InventoryBuilder {
 public:
  explicit InventoryBuilder(const Design& design) {
    inventory_.name = design.name;
    Device host{.profile = design.profile};
    for (const PlaneDesign& plane : design.planes) {
      if (!plane.dual || plane.plane.transport == Transport::infiniband) continue;
      for (int rail = 0; rail < plane.rails; ++rail)
        host.bonds[plane.ports[rail]] = {leg_name(plane, rail, 0), leg_name(plane, rail, 1)};
    }
    const int racks = (design.servers - 1) / design.servers_per_rack + 1;
    for (int i = 0; i < design.servers; ++i) {
      host.name = numbered("gpu", i + 1, std::max(design.servers, 10));
      host.rack = numbered("R", i / design.servers_per_rack + 1, std::max(racks, 10));
      inventory_.add_device(host);
    }
  }

  // The switches and cables that are added next belong to this plane.
  void start_plane(const PlaneDesign& design) {
    design_ = &design;
    addresses_used_ = 0;
    inventory_.add_plane(design.plane);
  }

  std::vector<DeviceId> add_switches(Role role, int count, std::string_view stem = {}) {
    constexpr int kSwitchesPerRack = 16;
    const std::string prefix = inventory_.planes().size() == 1 ? "" : design_->plane.name + "-";
    std::vector<DeviceId> added;
    for (int i = 0; i < count; ++i) {
      if (i % kSwitchesPerRack == 0) ++network_racks_;
      const std::string name = numbered(fmt::format("{}{}", prefix, stem.empty() ? name_of(role) : stem), i + 1, count);
      const auto id = inventory_.add_device(
          {.name = name, .role = role, .os = design_->os, .rack = numbered("N", network_racks_, 100)});
      if (!id) failure_ = Error{fmt::format("two switches would be named {}", name)};
      added.push_back(id.value_or(DeviceId{}));
    }
    return added;
  }

  void connect_server(int index, const std::string& port, DeviceId to, int place) {
    const int parts = ports_per_cage(*design_);
    connect({id_at<DeviceId>(index), port}, {to, port_name(place / parts, place % parts, parts)}, std::nullopt);
  }

  void connect_switches(DeviceId lower, int lower_cage, DeviceId upper, int upper_cage) {
    connect({lower, port_name(lower_cage, 0, 1)}, {upper, port_name(upper_cage, 0, 1)},
            design_->uplink_speed == design_->plane.speed ? std::nullopt : std::optional(design_->uplink_speed));
  }

  Result<Inventory> finish() && {
    if (inventory_.devices().size() > kMaxSetSize)
      failure_ = Error{"the design has more than " + counted(kMaxSetSize, "device")};
    if (failure_) return *failure_;
    return std::move(inventory_);
  }

 private:
  static std::string numbered(std::string_view stem, int number, int most) {
    return fmt::format("{}{:0{}}", stem, number, fmt::to_string(most).size());
  }

  std::string port_name(int cage, int part, int parts) const {
    const bool is_infiniband = design_->plane.transport == Transport::infiniband;
    return switch_port_name(is_infiniband ? Os::infiniband : design_->os, cage, part, parts);
  }

  void connect(Port near, Port far, std::optional<Speed> speed) {
    if (design_->plane.transport != Transport::infiniband) {
      const InterfaceAddress network = design_->network;
      if (addresses_used_ >= 1U << (32U - network.prefix))
        failure_ =
            Error{fmt::format("plane {} has more cables than {} has /31s", design_->plane.name, to_string(network)),
                  "Give it a larger `network`."};
      far.address = {address_numbered(number_of(network.ip) + addresses_used_++), 31};
      near.address = {address_numbered(number_of(network.ip) + addresses_used_++), 31};
    }
    const std::string& rack = inventory_[near.device].rack;
    const std::string bundle = fmt::format("{}-{}", rack, inventory_[far.device].rack);
    inventory_.add_cable({.plane = id_at<PlaneId>(inventory_.planes().size() - 1),
                          .ends = {std::move(near), std::move(far)},
                          .speed = speed,
                          .label = fmt::format("{}-{:03}", bundle, ++bundles_[bundle]),
                          .rack = rack,
                          .line = static_cast<int>(inventory_.cables().size()) + 2});
  }

  Inventory inventory_;
  const PlaneDesign* design_ = nullptr;
  std::uint32_t addresses_used_ = 0;
  int network_racks_ = 0;
  std::map<std::string, int> bundles_;  // cables so far between two racks
  std::optional<Error> failure_;
};

}  // namespace starctl
