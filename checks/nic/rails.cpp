#include "checks/nic/rails.h"

#include <algorithm>

namespace starctl::checks {

bool rule_takes(const RoutingRule& rule, const Interface& rail) {
  if (!rule.source) return rule.interface == rail.name;
  const auto shift = 32U - rule.source->prefix;
  return shift < 32 && rule.source->ip.bits >> shift == rail.addresses.front().ip.bits >> shift;
}

std::string misrouting_of(const RoutingTables& tables, const Interface& rail,
                          const std::vector<const Interface*>& rails) {
  const auto leaves_by = [&](const std::string& table, const std::string& interface) {
    return std::ranges::count_if(
        tables.routes, [&](const Route& route) { return route.table == table && route.interface == interface; });
  };
  for (const RoutingRule& rule : tables.rules) {
    if (!rule_takes(rule, rail)) continue;
    if (leaves_by(rule.table, rail.name) > 0) return "";
    return fmt::format("its rule selects table {}, which has no route through it", rule.table);
  }
  if (!rail.master.empty()) return "";  // a VRF has a table of its own
  for (const Route& own : tables.routes) {
    for (const Route& other : tables.routes) {
      const bool is_other_rail =
          other.interface != rail.name && std::ranges::count(rails, other.interface, &Interface::name) > 0;
      if (own.table == "main" && other.table == "main" && own.interface == rail.name &&
          own.destination == other.destination && is_other_rail)
        return fmt::format("it has no rule, and shares the route to {} with {}", own.destination, other.interface);
    }
  }
  constexpr std::uint8_t kPointToPoint = 30;  // a /30 or longer prefix has room only for the two ends
  const bool is_isolated = rail.addresses.front().prefix >= kPointToPoint && leaves_by("main", rail.name) < 2;
  return is_isolated ? "it has no rule, and no route beyond its own link" : "";
}

bool shares_subnet(const Interface& rail, const std::vector<const Interface*>& rails) {
  const InterfaceAddress own = rail.addresses.front();
  return std::ranges::any_of(rails, [&](const Interface* other) {
    return other != &rail && std::uint64_t{own.ip.bits ^ other->addresses.front().ip.bits} >> (32U - own.prefix) == 0;
  });
}

bool answers_for_its_own(const Ipv4Settings& settings) {
  return (settings.arp_ignore == 1 || settings.arp_ignore == 2 || settings.arp_filter == 1) &&
         settings.arp_announce > 0;
}

}  // namespace starctl::checks
