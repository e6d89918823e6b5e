#include "checks/container/containers.h"

namespace starctl::checks {
namespace {

void judge_container_gids(const Host& host, const ContainerView& container) {
  if (!host.has(host.facts.rdma)) return;
  if (host.facts.rdma->empty()) return host.on().skip("no RDMA adapter");
  host.on().require(container.routable_gids + container.infiniband_ports > 0, "a routable GID or an InfiniBand port",
                    fmt::format("{} and {}", counted(container.routable_gids, "routable GID"),
                                counted(container.infiniband_ports, "InfiniBand port")));
}

}  // namespace

Check container_gids() {
  return {{.id = "container.gids",
           .summary = "the container of --container has an InfiniBand port or a routable RoCEv2 GID",
           .reads = "/sys/class/infiniband, from inside the container's network namespace.",
           .why = "RoCE's GIDs belong to network interfaces, so a container that has the device and not the interface "
                  "has none.",
           .remedy =
               "Use the host's network, or attach a macvlan, ipvlan or SR-IOV interface with an address on each rail."},
          each_container(judge_container_gids)};
}

}  // namespace starctl::checks
