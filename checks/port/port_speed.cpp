#include "checks/norm.h"
#include "checks/port/planned_ports.h"

namespace starctl::checks {
namespace {

bool is_up(const Interface* interface) { return interface != nullptr && interface->state == LinkState::up; }

void judge_port_speed(const Cluster& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  const auto ports = planned_ports(cluster, findings);
  // Cables are comparable if they are in the same plane and connect the same two tiers.
  using Tier = std::tuple<PlaneId, Role, Role>;
  const auto tier_of = [&](PortId port) {
    return Tier(inventory[cable_of(port)].plane, inventory.owner(port).role, inventory.owner(peer_of(port)).role);
  };
  Norm<Speed, Tier> norm;
  for (const auto& [port, interface] : ports) {
    if (is_up(interface) && interface->speed) norm.add(tier_of(port), *interface->speed);
  }

  for (const auto& [port, interface] : ports) {
    const auto planned = inventory.planned_speed(cable_of(port));
    const auto usual = norm.usual(tier_of(port));
    if (!is_up(interface)) {
      findings.on(port).skip("the port is not up");
    } else if (!interface->speed && planned) {
      findings.on(port).error({"the port does not report its speed", "Read the speed on the device itself."});
    } else if (!interface->speed || (!planned && norm.size(tier_of(port)) == 1)) {
      findings.on(port).skip("no planned speed, and no other port to compare with");
    } else if (!planned && !usual) {
      findings.on(port).warn("the same speed on comparable ports", to_string(*interface->speed));
    } else {
      const Speed wanted = planned ? *planned : *usual;
      const std::string expected = to_string(wanted) + (planned ? "" : ", as on most comparable ports");
      if (*interface->speed < wanted) findings.on(port).fail(expected, to_string(*interface->speed));
      if (*interface->speed > wanted)
        findings.on(port).warn(expected, to_string(*interface->speed), "Correct the plan, or the port's setting.");
      if (*interface->speed == wanted) findings.on(port).pass(to_string(wanted));
    }
  }
}

}  // namespace

Check port_speed() {
  return {{.id = "port.speed",
           .summary = "every port runs at its planned speed, or else at the speed of most comparable ports",
           .reads = "/sys/class/net/*/speed, and an InfiniBand port's rate.",
           .why = "A link that negotiated a lower speed shows no errors, but slows every collective that uses it.",
           .remedy = "Check the speed set at both ends, then reseat or replace the cable."},
          judge_port_speed};
}

}  // namespace starctl::checks
