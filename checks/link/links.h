#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checks/port_results.h"

namespace starctl::checks {

// Helpers for the checks of a link scan.

// The selected cables whose two devices are powered.
std::vector<CableId> scanned_cables(const LinksView& cluster);

// The result for a port that was not read: a skip if that is expected or reported elsewhere, otherwise an error.
PortResult unread(const LinksView& cluster, PortId port);

// Judges each port by itself. For `inspect`, these are the ports in the file.
Judgement<LinksView> each_port(PortResult (*judge)(const LinkPort&, const LinkLimits&));

struct Link {
  const LinksView& cluster;
  CableId cable;
  std::array<const LinkPort*, 2> ends;  // one may be null

  const Plane& plane() const { return cluster.inventory[cluster.inventory[cable].plane]; }
  const Device& device(std::size_t end) const { return cluster.inventory.owner(ends_of(cable).at(end)); }

  // The value that each end reports, if any.
  template <class T>
  std::array<std::optional<T>, 2> both(std::optional<T> LinkPort::*member) const {
    return {ends[0] != nullptr ? ends[0]->*member : std::nullopt, ends[1] != nullptr ? ends[1]->*member : std::nullopt};
  }

  // "400G at gpu01, 200G at leaf1". `text` describes the end that has the given index.
  std::string side_by_side(const auto& text) const {
    return fmt::format("{} at {}, {} at {}", text(0), device(0).name, text(1), device(1).name);
  }
};

// Judges each cable that is up and cabled as planned.
Judgement<LinksView> each_link(PortResult (*judge)(const Link&));

const PortTable* pasted_ports(const LinksView& cluster);

// Judges the switch-wide state of each switch. A switch that was not read gets an error.
void for_each_switch(const LinksView& cluster, Findings& findings,
                     const std::function<void(DeviceId, const PortTable&)>& judge);

// Returns text such as "12 in 5 s (2.4 a second)".
std::string as_rate(std::uint64_t rise, const LinkPort& port);

// The result for a counter that is missing, was cleared or is stuck. Empty if its increase is known.
std::optional<PortResult> without_rate(const LinkPort& port, LinkCounter which, std::string_view what);

}  // namespace starctl::checks
