#include "checks/norm.h"
#include "checks/port/planned_ports.h"

namespace starctl::checks {
namespace {

void judge_port_mtu(const Cluster& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  const auto ports = planned_ports(cluster, findings);
  Norm<std::uint32_t, PlaneId> hosts;
  for (const auto& [port, interface] : ports) {
    if (inventory.owner(port).is_host() && interface != nullptr && interface->mtu)
      hosts.add(inventory[cable_of(port)].plane, *interface->mtu);
  }

  for (const auto& [port, interface] : ports) {
    const PlaneId plane = inventory[cable_of(port)].plane;
    const auto planned = inventory[plane].mtu;
    const auto wanted = planned ? std::optional<std::uint32_t>(*planned) : hosts.usual(plane);
    const bool is_host = inventory.owner(port).is_host();
    if (interface == nullptr || interface->is_rdma_device) {
      findings.on(port).skip(interface == nullptr ? "the port does not exist" : "an InfiniBand port has no IP MTU");
    } else if (!interface->mtu) {
      findings.on(port).error({"the port's MTU is unreadable"});
    } else if (!wanted && is_host) {
      findings.on(port).warn("the same MTU on every host", fmt::to_string(*interface->mtu));
    } else if (!wanted || (!planned && is_host && hosts.size(plane) == 1)) {
      findings.on(port).skip("no planned MTU, and no other port to compare with");
    } else if (is_host ? *interface->mtu == *wanted : *interface->mtu >= *wanted) {
      findings.on(port).pass(fmt::to_string(*interface->mtu));
    } else {
      const auto expected =
          fmt::format("{}{}{}", is_host ? "" : "at least ", *wanted, planned ? "" : ", as on most hosts");
      findings.on(port).fail(expected, fmt::to_string(*interface->mtu));
    }
  }
}

}  // namespace

Check port_mtu() {
  return {{.id = "port.mtu",
           .summary = "host ports have the plane's MTU, and switch ports have at least that MTU",
           .reads = "/sys/class/net/*/mtu on hosts; `ip -json address` on switches.",
           .why = "If one port's MTU is too small, pings and connection setup work but full-size packets are lost.",
           .remedy = "Set the port's MTU to the plane's MTU."},
          judge_port_mtu};
}

}  // namespace starctl::checks
