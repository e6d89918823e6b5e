#include "checks/qos/roce_ports.h"

namespace starctl::checks {
namespace {

Opinion watchdog_of_port(const RocePort& port) {
  if (port.is_host() || !port.is_lossless())
    return moot(port.is_host() ? "the watchdog is the switches'" : "the plane is lossy");
  if (!port.qos.watchdog) return port.unread_setting("PFC watchdog");
  return *port.qos.watchdog ? fine("the watchdog is on") : bad("a PFC watchdog", "it has none");
}

}  // namespace

Check qos_watchdog() {
  return {{.id = "qos.watchdog",
           .summary = "every lossless switch port has a PFC watchdog",
           .reads = "SONiC's PFC_WD table.",
           .why = "Without one, a single NIC that pauses for ever stops the whole fabric.",
           .remedy = "Turn the watchdog on: `pfcwd start_default` on SONiC."},
          each_roce_port(watchdog_of_port)};
}

}  // namespace starctl::checks
