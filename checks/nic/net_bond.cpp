#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

std::optional<std::string> fault_of(const Bond& bond) {
  if (bond.members.size() < 2) return "it has " + counted(bond.members.size(), "member");
  for (const BondMember& member : bond.members) {
    if (!member.up) return member.name + " is down";
  }
  const BondMember& first = bond.members.front();
  for (const BondMember& member : bond.members) {
    if (member.speed != first.speed) return fmt::format("{} and {} differ in speed", first.name, member.name);
    if (member.aggregator != first.aggregator)
      return fmt::format("{} and {} are in different aggregators", first.name, member.name);
  }
  return std::nullopt;
}

bool is_planned_bond(const Host& host, const Bond& bond) {
  return std::ranges::any_of(host.cluster.inventory.ports_of(host.id), [&](PortId port) {
    const Interface* interface = find_interface(host.cluster.inventory, port, host.facts);
    return interface != nullptr && (interface->name == bond.name || interface->master == bond.name);
  });
}

void judge_net_bond(const Host& host) {
  if (!host.has(host.facts.bonds)) return;
  const std::size_t before = host.findings.count();
  for (const Bond& bond : *host.facts.bonds) {
    const bool carries_rdma = std::ranges::count(host.facts.rdma.or_empty(), bond.name, &RdmaPort::interface) > 0;
    const bool matters = carries_rdma || is_planned_bond(host, bond);
    if (bond.members.empty() && !matters) continue;  // the bonding module creates an empty bond when it loads
    const auto fault = fault_of(bond);
    if (fault) host.fail_or_warn(bond.name, matters, "every member up", *fault);
    if (!fault) host.on(bond.name).pass("every member is up");
  }
  if (host.findings.count() == before) host.on().skip("no bond");
}

}  // namespace

Check net_bond() {
  return {{.id = "net.bond",
           .summary = "every bond has at least two members, all up, at the same speed and in the same aggregator",
           .reads = "/proc/net/bonding. A bond with no RDMA port and no planned port only warns.",
           .why = "A bond hides a failed member. The host runs at half bandwidth until the other member fails too.",
           .remedy = "Reseat that member's cable, and check that both switch ports are in the same LAG.",
           .blames = Blames::nic},
          each_host(judge_net_bond)};
}

}  // namespace starctl::checks
