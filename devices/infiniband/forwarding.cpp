#include "devices/infiniband/forwarding.h"

#include <algorithm>

namespace starctl {

std::vector<PortId> forwarded_path(const Inventory& inventory, const FabricView& view, PortId from, PortId to) {
  constexpr std::size_t kMostSwitches = 16;
  const InBand* destination = view.in_band_at(to);
  std::vector<PortId> entries;
  for (PortId arrival = peer_of(from); arrival != to;) {
    const InBand* here = view.in_band_at(arrival);
    if (destination == nullptr || here == nullptr || destination->port->lid >= here->node->routes.size() ||
        entries.size() == kMostSwitches || view.cabling.states[index_of(cable_of(arrival))] == CableState::wrong)
      return {};
    const int number = here->node->routes[destination->port->lid];
    const auto ports = inventory.ports_of(inventory[arrival].device);
    const auto exit = std::ranges::find_if(ports, [&](PortId port) {
      const InBand* each = view.in_band_at(port);
      return each != nullptr && each->node == here->node && each->port->number == number;
    });
    if (exit == ports.end()) return {};
    entries.push_back(arrival);
    arrival = peer_of(*exit);
  }
  return entries;
}

}  // namespace starctl
