#include <algorithm>

#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_against_plan(const Host& host, bool fleet_has_rdma) {
  for (const PortId port : planned_rdma_ports(host)) {
    const std::string& name = host.cluster.inventory[port].name;
    const RdmaPort* behind = rdma_port_behind(host, port);
    if (find_interface(host.cluster.inventory, port, host.facts) == nullptr) {
      host.on(name).skip("there is no such port");
    } else if (behind == nullptr && !fleet_has_rdma) {
      host.on(name).error({"no host has any RDMA device",
                           "Install the RDMA drivers, or make the plane `transport: ethernet`.",
                           ErrorKind::not_installed});
    } else {
      host.on(name).require(behind != nullptr, "an RDMA device", behind != nullptr ? "it has one" : "it has none");
    }
  }
}

void judge_rdma_devices(const Cluster& cluster, Findings& findings) {
  const bool fleet_has_rdma = std::any_of(cluster.hosts.begin(), cluster.hosts.end(), [&](DeviceId id) {
    return cluster.facts[id].rdma && !cluster.facts[id].rdma->empty();
  });
  for (const DeviceId id : cluster.hosts) {
    const Host host = host_in(cluster, id, findings);
    const auto& wanted = host.profile.nic;
    if (!wanted.count && planned_rdma_ports(host).empty()) {
      host.on().skip("neither the plan nor a profile asks for RDMA");
      continue;
    }
    if (!host.has(host.facts.rdma)) continue;
    judge_against_plan(host, fleet_has_rdma);
    if (!wanted.count) continue;
    const std::size_t up = std::count_if(host.facts.rdma->begin(), host.facts.rdma->end(), [&](const RdmaPort& port) {
      return port.state == LinkState::up && port.rate >= wanted.rate &&
             (!port.is_virtual_function || host.facts.is_virtual_machine);
    });
    const std::string at_rate = wanted.rate ? " up at " + to_string(*wanted.rate) : " up";
    host.on().require(up >= *wanted.count, counted(*wanted.count, "port") + at_rate, counted(up, "port") + at_rate);
  }
}

}  // namespace

Check rdma_devices() {
  return {{.id = "rdma.devices",
           .summary = "every planned RDMA port has an RDMA device, and as many are up at speed as the profile says",
           .reads = "/sys/class/infiniband.",
           .why = "A port whose RDMA driver did not load passes every ping, and NCCL quietly uses the others or TCP.",
           .remedy = "Load the adapter's RDMA module (mlx5_ib), and check that RoCE is enabled in its firmware.",
           .blames = Blames::nic},
          judge_rdma_devices};
}

}  // namespace starctl::checks
