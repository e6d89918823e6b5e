#include "checks/qos/roce_ports.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

std::string thresholds_text(const EcnThresholds& thresholds) {
  return fmt::format("marks from {} to {}", to_string(thresholds.least), to_string(thresholds.most));
}

Opinion ecn_of_port(const RocePort& port) {
  if (!port.qos.ecn)
    return port.is_host() ? moot("its driver does not show ECN; roce.ecn covers hosts")
                          : port.unread_setting("ECN settings");
  if (!port.qos.ecn->contains(port.priority))
    return bad(fmt::format("ECN on priority {}", port.priority), "ECN is off there");
  if (port.is_host()) return fine("it notifies and reacts");
  const EcnThresholds& own = port.qos.ecn->at(port.priority);
  if (own.least > own.most || own.most.count == 0)
    return bad("a lower threshold below the upper", thresholds_text(own));
  if (!port.usual_ecn) return doubtful("the same thresholds on its whole tier", thresholds_text(own));
  return own == *port.usual_ecn
             ? fine(thresholds_text(own))
             : bad(thresholds_text(*port.usual_ecn) + ", like most of its tier", thresholds_text(own));
}

}  // namespace

Check qos_ecn() {
  return {{.id = "qos.ecn",
           .summary = "ECN is on for RoCE's priority, with the same thresholds on a whole tier",
           .reads = "Each switch's marking thresholds, compared among ports of one role and speed; each host's DCQCN.",
           .why = "Without marks, senders slow down only when PFC stops the whole link, or packets are lost.",
           .remedy = "Give the port the marking profile of its tier.",
           .costly = Costly::qos},
          each_roce_port(ecn_of_port)};
}

}  // namespace starctl::checks
