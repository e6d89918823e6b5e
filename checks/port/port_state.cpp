#include <map>

#include "checks/port/planned_ports.h"
#include "evidence/unmapped_ports.h"

namespace starctl::checks {
namespace {

std::string missing_port_text(const Cluster& cluster, PortId port) {
  const Port& plan = cluster.inventory[port];
  std::vector<std::string> present;
  for (const Interface& interface : *cluster.facts[plan.device].interfaces) present.push_back(interface.name);
  const std::string& wanted = cluster.inventory.owner(port).local_name(plan.name);
  return fmt::format("no single interface answers to '{}'{}", wanted, did_you_mean(wanted, present));
}

void judge_port_state(const Cluster& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  const auto ports = planned_ports(cluster, findings);
  // If no device has a port of this name, the plan is wrong. A NIC is unlikely to be missing from every host.
  std::map<std::pair<bool, std::string_view>, bool> exists_somewhere;
  const auto kind_of = [&](PortId port) {
    return std::pair(inventory.owner(port).is_host(), std::string_view(inventory[port].name));
  };
  for (const auto& [port, interface] : ports) exists_somewhere[kind_of(port)] |= interface != nullptr;

  for (const auto& [port, interface] : ports) {
    if (interface == nullptr && !exists_somewhere[kind_of(port)]) {
      const auto unmapped = explain_unmapped_ports(inventory, port, cluster.facts[inventory[port].device]);
      findings.on(port).error(unmapped.value_or(
          Error{missing_port_text(cluster, port), "Correct the port's name in the sheet, or map it under `ports:`."}));
    } else if (interface == nullptr) {
      findings.on(port).fail(
          "up", missing_port_text(cluster, port),
          "Check that the card is seated and its driver is loaded. Check the port's name in the sheet.");
    } else if (!interface->state) {
      findings.on(port).error({"the port's state is unreadable"});
    } else if (interface->state == LinkState::up) {
      findings.on(port).pass("up");
    } else if (interface->state == LinkState::disabled) {
      findings.on(port)
          .because(ErrorKind::port_disabled)
          .fail("up", "disabled", "Find out why the port was disabled, then enable it.");
    } else {
      findings.on(port).fail("up", std::string(name_of(*interface->state)));
    }
  }
}

}  // namespace

Check port_state() {
  return {{.id = "port.state",
           .weight = Weight::blocking,
           .summary = "every planned port exists and is up",
           .reads = "/sys/class/net and /sys/class/infiniband on hosts; `ip -json address` on switches.",
           .why = "A job needs every rail of every host, and a down uplink reduces its leaf's bandwidth.",
           .remedy = "Check that the other end is enabled, then reseat the cable at both ends.",
           .fails_on_down_link = true},
          judge_port_state};
}

}  // namespace starctl::checks
