#include <algorithm>

#include "checks/declarations.h"
#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

bool rule_takes(const RoutingRule& rule, const Interface& rail) {
  if (!rule.source) return rule.interface == rail.name;
  const auto shift = 32U - rule.source->prefix;
  return shift < 32 && rule.source->ip.bits >> shift == rail.addresses.front().ip.bits >> shift;
}

// Empty where all is well.
std::string misrouting_of(const RoutingTables& tables, const Interface& rail,
                          const std::vector<const Interface*>& rails) {
  const auto leaves_by = [&](const std::string& table, const std::string& interface) {
    return std::count_if(tables.routes.begin(), tables.routes.end(),
                         [&](const Route& route) { return route.table == table && route.interface == interface; });
  };
  for (const RoutingRule& rule : tables.rules) {
    if (!rule_takes(rule, rail)) continue;
    return leaves_by(rule.table, rail.name) > 0
               ? ""
               : concat("its rule leads to table ", rule.table, ", which has no route by it");
  }
  if (!rail.master.empty()) return "";  // a VRF has a table of its own
  for (const Route& own : tables.routes) {
    for (const Route& other : tables.routes) {
      const bool is_other_rail =
          other.interface != rail.name &&
          std::any_of(rails.begin(), rails.end(), [&](const auto* each) { return each->name == other.interface; });
      if (own.table == "main" && other.table == "main" && own.interface == rail.name &&
          own.destination == other.destination && is_other_rail)
        return concat("it has no rule, and shares the route to ", own.destination, " with ", other.interface);
    }
  }
  constexpr std::uint8_t kPointToPoint = 30;
  return rail.addresses.front().prefix >= kPointToPoint && leaves_by("main", rail.name) < 2
             ? "it has no rule, and no route beyond its own link"
             : "";
}

void judge_net_rail_routes(const Host& host) {
  if (host.profile.nic.rail_routing != true) return host.on().skip("the profile does not ask for it");
  const auto rails = rails_of(host);
  if (rails.empty() || !host.has(host.facts.routing)) return;
  for (const Interface* rail : rails) {
    const std::string wrong = misrouting_of(*host.facts.routing, *rail, rails);
    host.on(rail->name).tune(wrong.empty(), "a route of its own", wrong.empty() ? "a route of its own" : wrong);
  }
}

}  // namespace

Check net_rail_routes() {
  return {{.id = "net.rail_routes",
           .weight = Weight::tuning,
           .summary = "on a host with several rails, traffic from each rail's address leaves by that rail",
           .reads = "`ip rule` and `ip route show table all`.",
           .why = "Linux routes by destination alone, so without a rule for each source, replies and RDMA connections "
                  "take the first rail.",
           .remedy = "Give each rail a table with its own route, and a rule: `ip rule add from ADDRESS table N`.",
           .blames = Blames::nic},
          each_host(judge_net_rail_routes)};
}

}  // namespace starctl::checks
