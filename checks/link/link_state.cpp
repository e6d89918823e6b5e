#include "checks/link/links.h"

namespace starctl::checks {
namespace {

Opinion state_of_cable(const LinksView& cluster, CableId cable) {
  const auto [a, b] = ends_of(cable);
  const Link link{cluster, cable, {cluster.fabric.at(a), cluster.fabric.at(b)}};
  const auto states = link.both(&LinkPort::state);
  const auto text = [](std::optional<LinkState> state) { return std::string(state ? name_of(*state) : "not read"); };
  if (!states[0] && !states[1])
    return untold({"neither end's state was read", "Give one end a login, and check the ports' names."});
  if (!cluster.fabric.is_up(cable)) return bad("up", link.side_by_side(text(states[0]), text(states[1])));
  if (cluster.fabric.cabling.states[index_of(cable)] == CableState::wrong)
    return untold({"it is not cabled as planned, so its two ends were not compared",
                   "`starctl inventory diff` gives the work order."});
  return fine(states[0] && states[1] ? "up at both ends" : "up at the one end that was read");
}

void judge_link_state(const LinksView& cluster, Findings& findings) {
  if (const PortTable* pasted = pasted_ports(cluster)) {
    for (const LinkPort& port : pasted->ports) {
      // A file of a whole switch does not tell which ports should have a cable.
      if (port.state == LinkState::no_link && !port.has_mlxlink)
        findings.on(cluster.hosts.front(), port.name).warn("up", "no link");
      if (port.state && port.has_mlxlink)
        findings.on(cluster.hosts.front())
            .require(port.state == LinkState::up, "up", std::string(name_of(*port.state)));
    }
  }
  Opinions opinions(cluster, findings);
  for (const CableId cable : scanned_cables(cluster)) opinions.add(ends_of(cable)[0], state_of_cable(cluster, cable));
}

}  // namespace

Check link_state() {
  return {{.id = "link.state",
           .summary = "every cable is up at both ends",
           .reads = "The switch's driver, sysfs on hosts, and PortInfo on InfiniBand.",
           .why = "On InfiniBand a link may be up and still carry nothing, until a subnet manager makes it active.",
           .remedy = "Check that both ports are on, then reseat the cable at both ends.",
           .blames = Blames::cable,
           .is_essential = true,
           .fails_on_down_link = true},
          judge_link_state};
}

}  // namespace starctl::checks
