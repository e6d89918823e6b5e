#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checks/link/links_view.h"
#include "checks/opinions.h"
#include "core/text.h"

namespace starctl::checks {

// What the judges of a link scan share.

// In the selection, and between devices that are powered.
std::vector<CableId> scanned_cables(const LinksView& cluster);

// For a port that the scan does not hold: a skip where that is by design or reported elsewhere, and otherwise an error.
Opinion unread(const LinksView& cluster, PortId port);

// Judges each end by itself; or, for `inspect`, each port of the file.
Judgement<LinksView> each_port(Opinion (*judge)(const LinkPort&, const LinkLimits&));

struct Link {
  const LinksView& cluster;
  CableId cable;
  std::array<const LinkPort*, 2> ends;  // one may be null

  const Plane& plane() const { return cluster.inventory[cluster.inventory[cable].plane]; }
  const Device& device(std::size_t end) const { return cluster.inventory.owner(ends_of(cable).at(end)); }

  // What each end says, where it does.
  template <class T>
  std::array<std::optional<T>, 2> both(std::optional<T> LinkPort::*member) const {
    return {ends[0] != nullptr ? ends[0]->*member : std::nullopt, ends[1] != nullptr ? ends[1]->*member : std::nullopt};
  }

  // "400G at gpu01, 200G at leaf1"
  std::string side_by_side(const std::string& a, const std::string& b) const {
    return fmt::format("{} at {}, {} at {}", a, device(0).name, b, device(1).name);
  }
};

// Judges each cable that is up and cabled as planned.
Judgement<LinksView> each_link(Opinion (*judge)(const Link&));

const PortTable* pasted_ports(const LinksView& cluster);

// Judges what a switch says of itself as a whole.
void for_each_switch(const LinksView& cluster, Findings& findings,
                     const std::function<void(DeviceId, const PortTable&)>& judge);

// "12 in 5 s (2.4 a second)"
std::string as_rate(std::uint64_t rise, const LinkPort& port);

// For a counter that has no rise: the port lacks it, it was cleared meanwhile, or it is stuck.
std::optional<Opinion> without_rate(const LinkPort& port, LinkCounter which, std::string_view what);

}  // namespace starctl::checks
