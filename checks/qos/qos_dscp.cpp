#include "checks/qos/roce_ports.h"

namespace starctl::checks {
namespace {

PortResult dscp_of_port(const RocePort& port) {
  if (!port.qos.dscp) return port.unread_setting("DSCP map");
  const auto priority = port.qos.dscp->at(port.dscp);
  const std::string expected = fmt::format("DSCP {} in priority {}", port.dscp, port.priority);
  if (priority == port.priority) return passed(expected);
  return failed(expected, priority ? fmt::format("DSCP {} in priority {}", port.dscp, *priority)
                                   : fmt::format("DSCP {} is not mapped", port.dscp));
}

}  // namespace

Check qos_dscp() {
  return {{.id = "qos.dscp",
           .summary = "every port maps the RoCE DSCP value to the same priority",
           .reads = "The DSCP map of each switch and host. The RoCE DSCP is the plane's `dscp`, or else the value that "
                    "most ports map to a protected priority.",
           .why = "If one hop maps it to another priority, RDMA leaves its lossless queue and is dropped under load.",
           .remedy = "Configure the port with the same DSCP map as the rest of the plane.",
           .collector = OptionalCollector::qos},
          each_roce_port(dscp_of_port)};
}

}  // namespace starctl::checks
