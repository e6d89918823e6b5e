#include "checks/qos/roce_ports.h"

namespace starctl::checks {
namespace {

std::string thresholds_text(const EcnThresholds& thresholds) {
  return fmt::format("marks from {} to {}", to_string(thresholds.least), to_string(thresholds.most));
}

PortResult ecn_of_port(const RocePort& port) {
  if (!port.qos.ecn)
    return port.is_host() ? skipped("its driver does not show ECN; roce.ecn covers hosts")
                          : port.unread_setting("ECN settings");
  if (!port.qos.ecn->contains(port.priority))
    return failed(fmt::format("ECN on priority {}", port.priority), "ECN is off on that priority");
  if (port.is_host()) return passed("it sends CNPs and reacts to them");
  const EcnThresholds& own = port.qos.ecn->at(port.priority);
  if (own.least > own.most || own.most.count == 0)
    return failed("a lower threshold below the upper", thresholds_text(own));
  if (!port.usual_ecn) return warned("the same thresholds on its whole tier", thresholds_text(own));
  if (own == *port.usual_ecn) return passed(thresholds_text(own));
  return failed(thresholds_text(*port.usual_ecn) + ", like most of its tier", thresholds_text(own));
}

}  // namespace

Check qos_ecn() {
  return {{.id = "qos.ecn",
           .summary = "ECN is enabled on the RoCE priority, with the same thresholds across each switch tier",
           .reads = "ECN thresholds, compared among switch ports of the same role and speed, and DCQCN on each host.",
           .why = "Without ECN marks, senders slow down only when PFC pauses the whole link or packets are lost.",
           .remedy = "Configure the port with the same ECN profile as the rest of its tier.",
           .collector = OptionalCollector::qos},
          each_roce_port(ecn_of_port)};
}

}  // namespace starctl::checks
