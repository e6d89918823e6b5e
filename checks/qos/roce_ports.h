#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "checks/link/links.h"

namespace starctl::checks {

// A port of a RoCE plane, with its own QoS settings and those of the plane.
struct RocePort {
  const LinksView& cluster;
  PortId id{};
  const PortQos& qos;
  const PortQos* far = nullptr;  // of the other end, where that has settings
  Dscp dscp = 0;                 // the DSCP and priority that RoCE uses on this plane
  std::uint64_t priority = 0;
  std::optional<EcnThresholds> usual_ecn;  // of most ports of its tier and speed

  bool is_host() const { return cluster.inventory.owner(id).is_host(); }
  bool is_lossless() const { return cluster.inventory.plane_of(id).is_lossless(); }
  PortResult unread_setting(std::string_view what) const;
};

Judgement<LinksView> each_roce_port(PortResult (*judge)(const RocePort&));

}  // namespace starctl::checks
