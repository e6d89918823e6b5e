#include "diagnose/path.h"

namespace starctl {
namespace {

using Ways = std::map<DeviceId, double>;  // how many partial paths reach each switch

bool fits(const Inventory& inventory, const Hop& hop, PortId arrival) {
  return (!hop.ingress || hop.ingress == arrival) && (!hop.device || hop.device == inventory.device_at(arrival));
}

// The ports at which a packet from `reached` can arrive on a switch that fits the hop.
std::vector<PortId> arrivals_at(const Topology& topology, const Ways& reached, const Hop& hop, DeviceId last,
                                int hops_left) {
  std::vector<PortId> arrivals;
  const auto consider = [&](PortId arrival) {
    if (topology.has(cable_of(arrival)) && reached.contains(topology.far_device(arrival)) &&
        fits(topology.inventory(), hop, arrival) &&
        topology.distance(last, topology.inventory().device_at(arrival)) <= hops_left) {
      arrivals.push_back(arrival);
    }
  };
  if (hop.ingress) {
    consider(*hop.ingress);
    return arrivals;
  }
  for (const auto& [device, ways] : reached) {
    for (const PortId uplink : topology.uplinks_of(device)) consider(peer_of(uplink));
  }
  return arrivals;
}

// The fast path, for a trace that names each switch or the port after a silent one. Empty if a search is needed.
std::optional<Path> fit_named_hops(const Topology& topology, PortId from, PortId to, const std::vector<Hop>& hops) {
  const Inventory& inventory = topology.inventory();
  Path path{{}, static_cast<int>(hops.size() + 1)};
  path.crossings.reserve(hops.size() + 1);
  path.crossings.push_back({to});
  DeviceId here = topology.far_device(to);
  for (std::size_t i = hops.size() - 1; i > 0; --i) {
    if (hops[i].device && hops[i].device != here) return std::nullopt;
    if (const auto ingress = hops[i].ingress) {
      if (inventory.device_at(*ingress) != here || !topology.has(cable_of(*ingress))) return std::nullopt;
      path.crossings.push_back({*ingress});
      here = topology.far_device(*ingress);
      continue;
    }
    const auto previous = i == 1 ? topology.far_device(from) : hops[i - 1].device;
    const std::size_t first = path.crossings.size();
    for (const PortId uplink : topology.uplinks_of(here)) {
      if (topology.far_device(uplink) == previous) path.crossings.push_back({uplink});
    }
    if (path.crossings.size() == first) return std::nullopt;
    for (std::size_t each = first; each < path.crossings.size(); ++each)
      path.crossings[each].share /= static_cast<float>(path.crossings.size() - first);
    here = *previous;
  }
  path.crossings.push_back({peer_of(from)});
  return here == topology.far_device(from) ? std::optional(std::move(path)) : std::nullopt;
}

}  // namespace

std::optional<Path> fit_path(const Topology& topology, PortId from, PortId to, const std::vector<Hop>& hops) {
  const Inventory& inventory = topology.inventory();
  if (hops.empty()) return peer_of(from) == to ? std::optional(Path{{{to}}, 1}) : std::nullopt;
  if (!fits(inventory, hops.front(), peer_of(from))) return std::nullopt;

  if (auto path = fit_named_hops(topology, from, to, hops)) return path;
  const DeviceId last = topology.far_device(to);
  std::vector<Ways> forward{{{topology.far_device(from), 1}}};
  std::vector<std::vector<PortId>> arrivals(hops.size());
  for (std::size_t i = 1; i < hops.size(); ++i) {
    arrivals[i] = arrivals_at(topology, forward.back(), hops[i], last, static_cast<int>(hops.size() - 1 - i));
    Ways next;
    for (const PortId arrival : arrivals[i])
      next[inventory.device_at(arrival)] += forward.back()[topology.far_device(arrival)];
    forward.push_back(std::move(next));
  }
  const double total = forward.back()[last];
  if (total == 0) return std::nullopt;

  Path path{{{to}}, static_cast<int>(hops.size() + 1)};
  Ways onward{{last, 1}};
  for (std::size_t i = hops.size() - 1; i > 0; --i) {
    Ways earlier;
    for (const PortId arrival : arrivals[i]) {
      const double ways_after = onward[inventory.device_at(arrival)];
      if (ways_after == 0) continue;
      const DeviceId previous = topology.far_device(arrival);
      earlier[previous] += ways_after;
      path.crossings.push_back({arrival, static_cast<float>(forward[i - 1][previous] * ways_after / total)});
    }
    onward = std::move(earlier);
  }
  path.crossings.push_back({peer_of(from)});
  return path;
}

double share_through(const Inventory& inventory, const Path& path, const Part& part) {
  double share = 0;
  for (const Crossing& crossing : path.crossings) {
    if (part == Part(cable_of(crossing.arrival)) || part == Part(inventory.device_at(crossing.arrival)))
      share += crossing.share;
  }
  if (part == Part(inventory.device_at(path.source()))) return 1;
  return std::min(share, 1.0);
}

bool surely_crosses(const Inventory& inventory, const Path& path, const Part& part) {
  return share_through(inventory, path, part) > kCertainShare;
}

std::vector<PortId> ports_of_part(const Inventory& inventory, const Part& part) {
  if (const auto* cable = std::get_if<CableId>(&part)) return {ends_of(*cable)[0], ends_of(*cable)[1]};
  const auto ports = inventory.ports_of(std::get<DeviceId>(part));
  return {ports.begin(), ports.end()};
}

bool is_in_switch_fabric(const Inventory& inventory, const Part& part) {
  const auto* cable = std::get_if<CableId>(&part);
  return cable != nullptr ? inventory.is_uplink(*cable) : !inventory[std::get<DeviceId>(part)].is_host();
}

std::optional<Miswiring> find_miswiring(const Topology& topology, PortId from, PortId to,
                                        const std::vector<Hop>& hops) {
  if (hops.empty()) return std::nullopt;
  const Hop& first = hops.front();
  if (first.device && !fits(topology.inventory(), first, peer_of(from)))
    return Miswiring{from, *first.device, first.ingress};
  for (std::size_t i = 1; i < hops.size(); ++i) {
    const auto previous = hops[i - 1].device;
    const auto ingress = hops[i].ingress;

    if (previous && ingress && topology.far_device(*ingress) != previous) return Miswiring{*ingress, *previous};
  }
  const auto last = hops.back().device;
  if (last && last != topology.far_device(to)) return Miswiring{to, *last};
  return std::nullopt;
}

void note_miswiring(const Miswiring& wrong, std::map<CableId, Miswiring>& miswirings) {
  Miswiring& known = miswirings.try_emplace(cable_of(wrong.port), wrong).first->second;
  if (wrong.observed_port) known = wrong;
}

}  // namespace starctl
