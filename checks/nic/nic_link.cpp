#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_nic_link(const Host& host) {
  if (const auto& link = host.facts.pasted_link; link && link->state) {
    const std::string state = link->state == LinkState::up && link->speed ? "up at " + to_string(*link->speed)
                                                                          : std::string(name_of(*link->state));
    return host.on(link->name)
        .require(link->state == LinkState::up && !link->half_duplex, "up, at full duplex",
                 link->half_duplex ? "half duplex" : state);
  }
  if (!host.has(host.facts.interfaces)) return;
  const std::size_t before = host.findings.count();
  for (const PortId port : host.cluster.inventory.ports_of(host.id)) {
    const Interface* link = find_interface(host.cluster.inventory, port, host.facts);
    if (link == nullptr || link->is_rdma_device || link->state != LinkState::up ||
        !host.cluster.scope.has(cable_of(port)))
      continue;
    host.on(link->name).require(!link->half_duplex, "full duplex", link->half_duplex ? "half duplex" : "full duplex");
  }
  if (host.findings.count() == before) host.on().skip("no planned Ethernet port is up");
}

}  // namespace

Check nic_link() {
  return {{.id = "nic.link",
           .summary = "no Ethernet link in use runs at half duplex, and a link in pasted output is up",
           .reads = "duplex under /sys/class/net, or plain `ethtool`.",
           .why = "Half duplex results from failed auto-negotiation, and it loses packets under any load.",
           .remedy = "Enable auto-negotiation at both ends, and reseat the cable.",
           .blames = Blames::nic,
           .fails_on_down_link = true},
          each_host(judge_nic_link)};
}

}  // namespace starctl::checks
