#include "checks/nic/rails.h"

#include <algorithm>

namespace starctl::checks {

bool rule_takes(const RoutingRule& rule, const Interface& rail) {
  if (!rule.source) return rule.interface == rail.name;
  return rule.source->prefix > 0 && rule.source->contains(all_addresses(rail).front().ip);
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
  // A /30 has room only for the two ends. In IPv6, even such a link usually gets a /64.
  const InterfaceAddress own = all_addresses(rail).front();
  const bool is_isolated = (own.ip.is_ipv6() || own.host_bits() <= 2) && leaves_by("main", rail.name) < 2;
  return is_isolated ? "it has no rule, and no route beyond its own link" : "";
}

bool shares_subnet(const Interface& rail, const std::vector<const Interface*>& rails) {
  const InterfaceAddress own = all_addresses(rail).front();
  return std::ranges::any_of(
      rails, [&](const Interface* other) { return other != &rail && own.contains(all_addresses(*other).front().ip); });
}

bool answers_for_its_own(const Ipv4Settings& settings) {
  return (settings.arp_ignore == 1 || settings.arp_ignore == 2 || settings.arp_filter == 1) &&
         settings.arp_announce > 0;
}

}  // namespace starctl::checks
