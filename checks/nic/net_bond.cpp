#include <algorithm>

#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

// Empty where all is well.
std::string weakness_of(const Bond& bond) {
  if (bond.legs.size() < 2) return "it has " + counted(bond.legs.size(), "leg");
  for (const BondLeg& leg : bond.legs) {
    if (!leg.up) return leg.name + " is down";
  }
  const BondLeg& first = bond.legs.front();
  for (const BondLeg& leg : bond.legs) {
    if (leg.speed != first.speed) return fmt::format("{} and {} differ in speed", first.name, leg.name);
    if (leg.aggregator != first.aggregator)
      return fmt::format("{} and {} are in different aggregators", first.name, leg.name);
  }
  return "";
}

bool is_planned_bond(const Host& host, const Bond& bond) {
  const auto ports = host.cluster.inventory.ports_of(host.id);
  return std::any_of(ports.begin(), ports.end(), [&](PortId port) {
    const Interface* interface = find_interface(host.cluster.inventory, port, host.facts);
    return interface != nullptr && (interface->name == bond.name || interface->master == bond.name);
  });
}

void judge_net_bond(const Host& host) {
  if (!host.has(host.facts.bonds)) return;
  bool any = false;
  for (const Bond& bond : *host.facts.bonds) {
    const bool carries_rdma =
        host.facts.rdma && std::any_of(host.facts.rdma->begin(), host.facts.rdma->end(),
                                       [&](const auto& port) { return port.interface == bond.name; });
    const bool matters = carries_rdma || is_planned_bond(host, bond);
    if (bond.legs.empty() && !matters) continue;  // the module makes an empty one as it loads
    any = true;
    const std::string weakness = weakness_of(bond);
    const std::string observed = weakness.empty() ? "every leg is up" : weakness;
    if (matters) host.on(bond.name).require(weakness.empty(), "every leg up", observed);
    if (!matters) host.on(bond.name).advise(weakness.empty(), "every leg up", observed);
  }
  if (!any) host.on().skip("no bond");
}

}  // namespace

Check net_bond() {
  return {{.id = "net.bond",
           .summary = "every bond has two legs or more, all up, at one speed and in one aggregator",
           .reads = "/proc/net/bonding. A bond that holds no port of the plan only warns.",
           .why = "A bond hides a dead leg: the host works at half its bandwidth until the other leg goes too.",
           .remedy = "Reseat that leg's cable, and check that both switch ports are in the same LAG.",
           .blames = Blames::nic},
          each_host(judge_net_bond)};
}

}  // namespace starctl::checks
