#include "checks/container/containers.h"

namespace starctl::checks {
namespace {

void judge_container_gids(const Host& host, const ContainerView& container) {
  if (!has_rdma_adapter(host)) return;
  host.on().require(container.routable_gids + container.infiniband_ports > 0, "a routable GID or an InfiniBand port",
                    fmt::format("{} and {}", counted(container.routable_gids, "routable GID"),
                                counted(container.infiniband_ports, "InfiniBand port")));
}

}  // namespace

Check container_gids() {
  return {{.id = "container.gids",
           .summary = "the container named by --container has an InfiniBand port or a routable RoCEv2 GID",
           .reads = "/sys/class/infiniband, from inside the container's network namespace.",
           .why = "RoCE GIDs belong to network interfaces. A container with only the RDMA device has no GID.",
           .remedy = "Use host networking, or add a macvlan, ipvlan or SR-IOV interface with an address per rail."},
          each_container(judge_container_gids)};
}

}  // namespace starctl::checks
