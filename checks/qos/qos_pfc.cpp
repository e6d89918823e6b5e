#include <algorithm>

#include "checks/host.h"
#include "checks/qos/roce_ports.h"

namespace starctl::checks {
namespace {

PortResult pfc_of_port(const RocePort& port) {
  if (!port.qos.pfc) return port.unread_setting("PFC priorities");
  const Priorities& own = *port.qos.pfc;
  const std::string observed = own.empty() ? "PFC is off" : "PFC on " + listed(own);
  if (!port.is_lossless() && own.empty()) return passed(observed);
  if (!port.is_lossless())
    return failed("PFC off, as the plane is lossy", observed, "Turn PFC off, or declare the plane lossless.");
  if (std::ranges::count(own, port.priority) == 0)
    return failed(fmt::format("PFC on priority {}", port.priority), observed);
  if (const auto& headroom = port.qos.headroom; headroom && std::ranges::count(*headroom, port.priority) == 0)
    return failed(
        fmt::format("a lossless buffer for priority {}", port.priority), observed + ", with no headroom",
        "Give the port a cable length and a lossless priority group. `starctl configure plan` shows what is missing.");
  const auto far = port.far != nullptr ? port.far->pfc : std::nullopt;
  // SONiC's vendors make two priorities lossless. A host that uses only one of them loses nothing.
  const bool faces_host = port.cluster.inventory.owner(peer_of(port.id)).is_host();
  if (far && !(faces_host && std::ranges::includes(own, *far)) && own.size() >= far->size() && own != *far &&
      std::ranges::count(*far, port.priority) > 0)
    return warned(fmt::format("PFC on {}, as at the other end", listed(*far)), observed,
                  "Use the same priorities at both ends.");
  return passed(observed);
}

}  // namespace

Check qos_pfc() {
  return {
      {.id = "qos.pfc",
       .summary = "every port has PFC enabled on the RoCE priority, or disabled if the plane is lossy",
       .reads = "The priorities that have PFC enabled on each switch port and host port, and SONiC's buffer tables.",
       .why = "A fabric is lossless only if every hop is lossless.",
       .remedy = "Enable PFC on the RoCE priority, or declare the plane `qos: lossy`.",
       .collector = OptionalCollector::qos},
      each_roce_port(pfc_of_port)};
}

}  // namespace starctl::checks
