#include "diagnose/route_tables.h"

#include <algorithm>

namespace starctl {
namespace {

using Destinations = std::vector<std::pair<IpAddress, PortId>>;  // sorted by address

enum class RouteAction : std::uint8_t { unrouted, forwarded, dropped };

std::map<PlaneId, Destinations> destinations_in(const SweepScope& sweep_scope, const SweepEvidence& sweep) {
  std::map<PlaneId, Destinations> planes;
  for (const auto& [port, own] : sweep.addresses) {
    if (sweep_scope.must_measure(cable_of(port)))
      planes[sweep_scope.inventory()[cable_of(port)].plane].emplace_back(own.address, port);
  }
  for (auto& [plane, destinations] : planes) std::ranges::sort(destinations);
  return planes;
}

// For each table, what the longest matching prefix does with each destination. Of equal prefixes, the first counts.
template <class IsUsable>
std::map<std::string_view, std::vector<RouteAction>> actions_in(const std::vector<RouteRange>& ranges,
                                                                const Destinations& destinations,
                                                                const IsUsable& is_usable) {
  std::vector<const RouteRange*> weakest_first;
  weakest_first.reserve(ranges.size());
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) weakest_first.push_back(&*range);
  std::ranges::stable_sort(weakest_first, {}, &RouteRange::length);
  std::map<std::string_view, std::vector<RouteAction>> tables;
  for (const RouteRange* range : weakest_first) {
    // Every VRF ends in a default route that drops, which is the same as having no route.
    if (range->forwards ? !is_usable(*range) : range->length == 0) continue;
    auto& actions = tables.try_emplace(range->table, destinations.size()).first->second;
    for (auto each = std::ranges::lower_bound(destinations, std::pair(range->first, PortId{}));
         each != destinations.end() && each->first <= range->last; ++each) {
      if (each->first.is_ipv6() == range->first.is_ipv6())
        actions[each - destinations.begin()] = range->forwards ? RouteAction::forwarded : RouteAction::dropped;
    }
  }
  return tables;
}

bool any_table_has(const std::map<std::string_view, std::vector<RouteAction>>& tables, std::size_t destination,
                   RouteAction action) {
  return std::ranges::any_of(tables, [&](const auto& table) { return table.second[destination] == action; });
}

}  // namespace

std::map<DeviceId, std::set<PortId>> gaps_of_switches(const SweepScope& sweep_scope, const SweepEvidence& sweep) {
  const Inventory& inventory = sweep_scope.inventory();
  const auto planes = destinations_in(sweep_scope, sweep);
  // A default route through eth0 does not count: that is the management port on SONiC and Cumulus.
  const auto is_into_fabric = [](const RouteRange& range) { return range.length > 0 || range.interface != "eth0"; };
  std::map<DeviceId, std::set<PortId>> gaps;
  for (const auto& [device, ranges] : sweep.route_tables) {
    if (inventory[device].is_host()) continue;
    std::set<PortId>& own = gaps[device];
    for (const auto& [plane, destinations] : planes) {
      const auto tables = actions_in(ranges, destinations, is_into_fabric);
      for (std::size_t i = 0; i < destinations.size(); ++i) {
        const PortId port = destinations[i].second;
        const Topology& topology = sweep_scope.topology_of(port);
        if (!any_table_has(tables, i, RouteAction::forwarded) &&
            topology.distance(topology.far_device(port), device) != Topology::kUnreachable)
          own.insert(port);
      }
    }
  }
  return gaps;
}

std::map<PortId, std::set<PortId>> gaps_of_hosts(const SweepScope& sweep_scope, const SweepEvidence& sweep) {
  const Inventory& inventory = sweep_scope.inventory();
  const auto planes = destinations_in(sweep_scope, sweep);
  std::map<PortId, std::set<PortId>> gaps;
  for (const auto& [source, own] : sweep.addresses) {
    const auto ranges = sweep.route_tables.find(inventory.device_at(source));
    if (ranges == sweep.route_tables.end() || !sweep_scope.must_measure(cable_of(source))) continue;
    const Destinations& destinations = planes.at(inventory[cable_of(source)].plane);
    const auto tables = actions_in(ranges->second, destinations, [name = own.interface](const RouteRange& range) {
      return range.interface.empty() || range.interface == name;
    });
    for (std::size_t i = 0; i < destinations.size(); ++i) {
      const PortId port = destinations[i].second;
      if (inventory.device_at(port) != inventory.device_at(source) &&
          (!any_table_has(tables, i, RouteAction::forwarded) || any_table_has(tables, i, RouteAction::dropped)))
        gaps[source].insert(port);
    }
  }
  return gaps;
}

}  // namespace starctl
