#include <algorithm>

#include "checks/link/links.h"

namespace starctl::checks {
namespace {

// A switch's inter-switch link, as the plan has it and as it was read.
struct RoutedLink {
  LinkPort port;
  std::optional<InterfaceAddress> far_address;
  std::string far_name;
  bool is_planned;  // the plan has a BGP session on it
  bool is_pending;  // its other end is not powered yet, or this run is about other racks
};

std::vector<RoutedLink> routed_links(const LinksView& cluster, DeviceId id, const PortTable& table) {
  const Inventory& inventory = cluster.inventory;
  std::vector<RoutedLink> links;
  for (const PortId port : inventory.ports_of(id)) {
    const CableId cable = cable_of(port);
    if (!inventory.is_uplink(cable)) continue;
    const std::string& name = inventory[id].local_name(inventory[port].name);
    const LinkPort* seen = cluster.fabric.at(port) != nullptr ? cluster.fabric.at(port) : table.find(name);
    // Addresses alone may belong to another routing protocol.
    const bool runs_bgp = inventory[id].asn || inventory.plane_of(port).bgp == Peering::unnumbered;
    links.push_back({seen != nullptr ? *seen : LinkPort{name}, inventory[peer_of(port)].address,
                     inventory.owner(peer_of(port)).name, runs_bgp && inventory.has_planned_session(cable),
                     inventory.touches_planned_device(cable) || !cluster.scope.has(cable)});
  }
  return links;
}

void judge_switch_sessions(DeviceId id, const std::vector<BgpSession>& sessions, const std::vector<RoutedLink>& links,
                           Findings& findings) {
  const std::size_t before = findings.count();
  std::size_t pending = 0;
  for (const BgpSession& session : sessions) {
    if (session.is_up()) continue;
    const auto link =
        std::ranges::find_if(links, [&](const auto& each) { return runs_on(session, each.port, each.far_address); });
    if (link != links.end() && link->is_pending) {
      ++pending;
    } else if (session.is_down()) {
      findings.on(id, session.peer).fail("Established", session.state);
    } else {
      findings.on(id, session.peer)
          .error({"the session is configured, but the switch reports no state for it",
                  "Check it with `show bgp vrf all summary`."});
    }
  }
  for (const RoutedLink& link : links) {
    const auto is_its_session = [&](const BgpSession& each) { return runs_on(each, link.port, link.far_address); };
    if (link.is_planned && !link.is_pending && std::ranges::none_of(sessions, is_its_session))
      findings.on(id, link.far_address ? to_string(link.far_address->ip) : link.port.name)
          .fail(fmt::format("a session with {} on {}", link.far_name, link.port.name),
                "the session does not exist, or is shut down",
                "Run `starctl configure plan` to see what the switch lacks. If it lacks nothing, somebody has shut the "
                "neighbour down.");
  }
  if (findings.count() > before) return;
  const std::string waiting = pending > 0 ? fmt::format("{} pending, to switches outside this run", pending) : "";
  if (sessions.size() == pending)
    return findings.on(id).skip(pending > 0 ? "no session is due: " + waiting : "it runs no BGP");
  findings.on(id).pass(fmt::format("{} established{}{}", counted(sessions.size() - pending, "session"),
                                   pending > 0 ? "; " : "", waiting));
}

void judge_bgp_sessions(const LinksView& cluster, Findings& findings) {
  if (const PortTable* pasted = pasted_ports(cluster);
      pasted != nullptr && findings.has(cluster.hosts.front(), pasted->bgp))
    judge_switch_sessions(cluster.hosts.front(), *pasted->bgp, {}, findings);
  for_each_switch(cluster, findings, [&](DeviceId id, const PortTable& table) {
    if (findings.has(id, table.bgp)) judge_switch_sessions(id, *table.bgp, routed_links(cluster, id, table), findings);
  });
}

}  // namespace

Check bgp_sessions() {
  return {
      {.id = "bgp.sessions",
       .summary = "every planned or configured BGP session is established",
       .reads = "The BGP session states from the switch's driver, or from FRR's `show bgp summary`. A switch with an "
                "`asn` must have a session on each inter-switch link that has addresses or is unnumbered. A session "
                "to a switch that is `planned`, or outside the selected racks, is pending and does not fail.",
       .why = "A link whose BGP session is down still shows as up, but it carries no traffic.",
       .remedy = "Check the addresses and AS numbers at both ends, and check the cabling.",
       .fails_on_down_link = true},
      judge_bgp_sessions};
}

}  // namespace starctl::checks
