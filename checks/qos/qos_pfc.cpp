#include <algorithm>

#include "checks/host.h"
#include "checks/qos/roce_ports.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

Opinion pfc_of_port(const RocePort& port) {
  if (!port.qos.pfc) return port.unread_setting("PFC priorities");
  const Priorities& own = *port.qos.pfc;
  const std::string observed = own.empty() ? "PFC is off" : "PFC on " + listed(own);
  if (!port.is_lossless())
    return own.empty()
               ? fine(observed)
               : bad("PFC off, as the plane is lossy", observed, "Turn PFC off, or declare the plane lossless.");
  if (std::count(own.begin(), own.end(), port.priority) == 0)
    return bad(fmt::format("PFC on priority {}", port.priority), observed);
  const auto far = port.far != nullptr ? port.far->pfc : std::nullopt;
  if (far && own.size() >= far->size() && own != *far && std::count(far->begin(), far->end(), port.priority) > 0)
    return doubtful(fmt::format("PFC on {}, as at the other end", listed(*far)), observed,
                    "Use the same priorities at both ends.");
  return fine(observed);
}

}  // namespace

Check qos_pfc() {
  return {{.id = "qos.pfc",
           .summary = "PFC protects RoCE's priority at every port, or on a lossy plane is off",
           .reads = "Each switch's and host's PFC priorities.",
           .why = "A fabric is lossless only if every hop is.",
           .remedy = "Turn PFC on for RoCE's priority; or declare the plane `qos: lossy`.",
           .costly = Costly::qos},
          each_roce_port(pfc_of_port)};
}

}  // namespace starctl::checks
