#include "probes/load/pairings.h"

#include <map>

namespace starctl {

std::vector<std::vector<PortId>> rails_among(const Inventory& inventory, const std::vector<PortId>& ports) {
  std::map<std::pair<PlaneId, std::string>, std::vector<PortId>> named;
  for (const PortId port : ports) named[{inventory[cable_of(port)].plane, inventory[port].name}].push_back(port);
  std::vector<std::vector<PortId>> rails;
  std::map<PlaneId, std::vector<PortId>> odd;
  for (auto& [rail, own] : named) {
    if (own.size() == 1) odd[rail.first].push_back(own.front());
    if (own.size() > 1) rails.push_back(std::move(own));
  }
  for (auto& [plane, own] : odd) rails.push_back(std::move(own));
  return rails;
}

bool share_a_leaf(const Inventory& inventory, PortId a, PortId b) {
  return peer_of(a) == b || inventory[peer_of(a)].device == inventory[peer_of(b)].device;
}

std::vector<Pairing> ring_pairings(const Inventory& inventory, const std::vector<PortId>& rail) {
  std::map<DeviceId, std::vector<PortId>> under;
  for (const PortId port : rail) under[inventory[peer_of(port)].device].push_back(port);
  std::vector<std::vector<PortId>> rings(1);
  for (const auto& [leaf, ports] : under) {
    if (ports.size() > 1) rings.push_back(ports);
    if (ports.size() == 1) rings.front().push_back(ports.front());
  }
  if (rings.front().size() == 1 && rings.size() > 1) rings.front().push_back(rings.back().front());
  std::vector<Pairing> pairs;
  for (const auto& ring : rings) {
    for (std::size_t i = 0; i < (ring.size() > 2 ? ring.size() : ring.size() / 2); ++i) {
      const Pairing pair{ring[i], ring[(i + 1) % ring.size()]};
      if (inventory[pair.first].device != inventory[pair.second].device) pairs.push_back(pair);
    }
  }
  return pairs;
}

// Round robin: the last port stays in place and the others rotate. With an odd count, one port rests in each round.
std::vector<std::vector<Pairing>> tournament(const std::vector<PortId>& rail) {
  if (rail.size() < 2) return {};
  const std::size_t moving = rail.size() - 1 + rail.size() % 2;
  std::vector<std::vector<Pairing>> rounds(moving);
  for (std::size_t round = 0; round < moving; ++round) {
    if (moving < rail.size()) rounds[round].emplace_back(rail[round], rail.back());
    for (std::size_t by = 1; by <= moving / 2; ++by)
      rounds[round].emplace_back(rail[(round + by) % moving], rail[(round + moving - by) % moving]);
  }
  return rounds;
}

}  // namespace starctl
