#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_rdma_mtu(const Host& host, const Nic& nic) {
  std::uint64_t wanted = host.profile.nic.rdma_mtu.value_or(0);
  const auto planned = nic.planned && nic.port->layer == LinkLayer::ethernet
                           ? host.cluster.inventory.plane_of(*nic.planned).mtu
                           : std::nullopt;
  if (planned) wanted = std::min(wanted, roce_mtu_within(*planned));
  if (wanted == 0) return host.on(nic.port->name()).skip("the profile allows any");
  if (!nic.port->mtu)
    return host.on(nic.port->name())
        .error(host.cluster.context.pasted
                   ? not_collected()
                   : Error{"ibv_devinfo did not tell the MTU", "Install ibverbs-utils.", ErrorKind::not_installed});
  host.on(nic.port->name()).tune(*nic.port->mtu >= wanted, fmt::to_string(wanted), fmt::to_string(*nic.port->mtu));
}

}  // namespace

Check rdma_mtu() {
  return {{.id = "rdma.mtu",
           .weight = Weight::tuning,
           .summary = "every RDMA port in use has the profile's path MTU, or as much of it as the plane's MTU allows",
           .reads = "The interface's MTU on RoCE; `ibv_devinfo` on InfiniBand.",
           .why = "An IP MTU of 1500 leaves RDMA 1024 bytes a packet, and two ends that differ cannot connect.",
           .remedy = "Raise the interface's MTU to 4200 or more; on InfiniBand, raise the partition's.",
           .blames = Blames::nic,
           .profile_key = "nic.rdma_mtu"},
          each_nic(judge_rdma_mtu)};
}

}  // namespace starctl::checks
