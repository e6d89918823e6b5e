#include "checks/qos/roce_ports.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

Opinion dscp_of_port(const RocePort& port) {
  if (!port.qos.dscp) return port.unread_setting("DSCP map");
  const auto priority = port.qos.dscp->at(port.dscp);
  const std::string expected = fmt::format("DSCP {} in priority {}", port.dscp, port.priority);
  if (priority == port.priority) return fine(expected);
  return bad(expected, priority ? fmt::format("DSCP {} in priority {}", port.dscp, *priority)
                                : fmt::format("DSCP {} is not mapped", port.dscp));
}

}  // namespace

Check qos_dscp() {
  return {{.id = "qos.dscp",
           .summary = "every port puts RoCE's DSCP into the same priority",
           .reads = "Each switch's and host's DSCP map. RoCE's DSCP is the plane's `dscp`, or else the one that most "
                    "ports protect.",
           .why = "At one hop that maps it elsewhere, RDMA leaves its lossless queue and is dropped under load.",
           .remedy = "Give the port the plane's DSCP map.",
           .costly = Costly::qos},
          each_roce_port(dscp_of_port)};
}

}  // namespace starctl::checks
