#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_against_plan(const Host& host, bool fleet_has_rdma) {
  for (const PortId port : planned_rdma_ports(host)) {
    const std::string& name = host.cluster.inventory[port].name;
    const RdmaPort* behind = rdma_port_behind(host, port);
    if (find_interface(host.cluster.inventory, port, host.facts) == nullptr) {
      host.on(name).skip("the port does not exist");
    } else if (behind == nullptr && !fleet_has_rdma) {
      host.on(name).error({"no host has any RDMA device",
                           "Install the RDMA drivers, or set the plane's `transport: ethernet`.",
                           ErrorKind::not_installed});
    } else {
      host.on(name).require(behind != nullptr, "an RDMA device", behind != nullptr ? "it has one" : "it has none");
    }
  }
}

void judge_rdma_devices(const Cluster& cluster, Findings& findings) {
  const bool fleet_has_rdma =
      std::ranges::any_of(cluster.hosts, [&](DeviceId id) { return !cluster.facts[id].rdma.or_empty().empty(); });
  for (const Host& host : hosts_in(cluster, findings)) {
    const auto& wanted = host.profile.nic;
    const bool is_required = wanted.count || !planned_rdma_ports(host).empty();
    if (host.skip_if(!is_required, "neither the plan nor a profile requires RDMA") || !host.has(host.facts.rdma))
      continue;
    judge_against_plan(host, fleet_has_rdma);
    if (!wanted.count) continue;
    const std::size_t up = std::ranges::count_if(*host.facts.rdma, [&](const RdmaPort& port) {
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
           .summary = "every planned RDMA port has an RDMA device, and the profile's number of ports are up at speed",
           .reads = "/sys/class/infiniband.",
           .why = "A port without its RDMA driver still answers pings, but NCCL silently uses other ports or TCP.",
           .remedy = "Load the adapter's RDMA module (mlx5_ib), and check that RoCE is enabled in its firmware.",
           .blames = Blames::nic},
          judge_rdma_devices};
}

}  // namespace starctl::checks
