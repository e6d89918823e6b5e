#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_roce_gid(const Host& host, Baseline& baseline) {
  const Count wanted = host.profile.nic.gid_index;
  for (const Nic& nic : nics_in_use(host, LinkLayer::ethernet)) {
    const RdmaPort& port = *nic.port;
    if (port.state != LinkState::up) {
      host.on(port.name()).skip("the port is not up");
    } else if (!port.gids) {
      host.on(port.name()).error(host.is_pasted() ? not_collected() : Error{"the GID table is unreadable"});
    } else if (const Count index = port.preferred_gid()) {
      const bool as_wanted =
          std::ranges::any_of(*port.gids, [&](const Gid& gid) { return gid.index == wanted && gid.routable(); });
      baseline.add(host, {fmt::format("index {}", as_wanted ? wanted.value_or(0) : *index),
                          wanted ? Patterns{fmt::format("index {}", *wanted)} : Patterns{}, port.name()});
    } else if (nic.planned || wanted) {
      host.on(port.name()).fail("a routable RoCEv2 GID", "only link-local or RoCEv1 GIDs");
    } else {
      host.on(port.name()).warn("a routable RoCEv2 GID, unless the port is unused", "only link-local or RoCEv1 GIDs");
    }
  }
}

}  // namespace

Check roce_gid() {
  return {{.id = "roce.gid",
           .summary = "every RoCE port has a routable RoCEv2 GID at the profile's index, or else at a common index",
           .reads = "gids and gid_attrs/types under /sys/class/infiniband.",
           .why = "RDMA cannot cross a router without one. NCCL_IB_GID_INDEX sets one index for the whole job.",
           .remedy = "Assign the interface's address. To close a gap in the GID table, remove and re-add addresses.",
           .blames = Blames::nic},
          compared(judge_roce_gid)};
}

}  // namespace starctl::checks
