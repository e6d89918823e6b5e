#include "checks/link/links.h"

namespace starctl::checks {
namespace {

PortResult state_of_cable(const LinksView& cluster, CableId cable) {
  const auto [a, b] = ends_of(cable);
  const Link link{cluster, cable, {cluster.fabric.at(a), cluster.fabric.at(b)}};
  const auto states = link.both(&LinkPort::state);
  const auto text = [&](std::size_t end) {
    return states.at(end) ? name_of(states.at(end).value_or(LinkState{})) : "not read";
  };
  if (!states[0] && !states[1])
    return undetermined({"neither end's state was read", "Configure a login for one end, and check the port names."});
  if (!cluster.fabric.is_up(cable)) return failed("up", link.side_by_side(text));
  if (cluster.fabric.cabling.states[index_of(cable)] == CableState::wrong)
    return undetermined({"it is not cabled as planned, so its two ends were not compared",
                         "`starctl inventory diff` prints the work order."});
  return passed(states[0] && states[1] ? "up at both ends" : "up at the one end that was read");
}

void judge_link_state(const LinksView& cluster, Findings& findings) {
  if (const PortTable* pasted = pasted_ports(cluster)) {
    for (const LinkPort& port : pasted->ports) {
      // A file for a whole switch does not say which ports should have a cable, so this only warns.
      if (port.state == LinkState::no_link && !port.has_mlxlink)
        findings.on(cluster.hosts.front(), port.name).warn("up", "no link");
      if (port.state && port.has_mlxlink)
        findings.on(cluster.hosts.front())
            .require(port.state == LinkState::up, "up", std::string(name_of(*port.state)));
    }
  }
  PortResults results(cluster, findings);
  for (const CableId cable : scanned_cables(cluster)) results.add(ends_of(cable)[0], state_of_cable(cluster, cable));
}

}  // namespace

Check link_state() {
  return {{.id = "link.state",
           .summary = "every cable is up at both ends",
           .reads = "The link state from the switch's driver, from sysfs on hosts, and from PortInfo on InfiniBand.",
           .why = "A down link carries no traffic. An InfiniBand link must also be made active by a subnet manager.",
           .remedy = "Check that both ports are enabled. Then reseat the cable at both ends.",
           .blames = Blames::cable,
           .is_essential = true,
           .fails_on_down_link = true},
          judge_link_state};
}

}  // namespace starctl::checks
