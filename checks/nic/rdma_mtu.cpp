#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_rdma_mtu(const Host& host, const Nic& nic) {
  std::uint64_t wanted = host.profile.nic.rdma_mtu.value_or(0);
  const bool is_planned_roce = nic.planned && nic.port->layer == LinkLayer::ethernet;
  const auto planned = is_planned_roce ? host.cluster.inventory.plane_of(*nic.planned).mtu : std::nullopt;
  if (planned) wanted = std::min(wanted, roce_mtu_within(*planned));
  if (wanted == 0) return host.on(nic.port->name()).skip("the profile allows any value");
  const Error unknown{"ibv_devinfo did not report the MTU", "Install ibverbs-utils.", ErrorKind::not_installed};
  if (!nic.port->mtu) return host.on(nic.port->name()).error(host.is_pasted() ? not_collected() : unknown);
  host.on(nic.port->name()).tune(*nic.port->mtu >= wanted, fmt::to_string(wanted), fmt::to_string(*nic.port->mtu));
}

}  // namespace

Check rdma_mtu() {
  return {{.id = "rdma.mtu",
           .weight = Weight::tuning,
           .summary = "every RDMA port in use has the profile's path MTU, or the largest that the plane's MTU allows",
           .reads = "The interface MTU for RoCE, and `ibv_devinfo` for InfiniBand.",
           .why = "An IP MTU of 1500 limits RDMA packets to 1024 bytes. Two ends with different MTUs cannot connect.",
           .remedy = "Raise the interface MTU to 4200 or more. On InfiniBand, raise the partition's MTU.",
           .blames = Blames::nic,
           .profile_key = "nic.rdma_mtu"},
          each_nic(judge_rdma_mtu)};
}

}  // namespace starctl::checks
