#include "checks/qos/roce_ports.h"

namespace starctl::checks {
namespace {

PortResult watchdog_of_port(const RocePort& port) {
  if (port.is_host()) return skipped("only switches have a PFC watchdog");
  if (!port.is_lossless()) return skipped("the plane is lossy");
  if (!port.qos.watchdog) return port.unread_setting("PFC watchdog");
  return *port.qos.watchdog ? passed("the watchdog is on") : failed("a PFC watchdog", "it has none");
}

}  // namespace

Check qos_watchdog() {
  return {{.id = "qos.watchdog",
           .summary = "every lossless switch port has the PFC watchdog enabled",
           .reads = "SONiC's PFC_WD table, and whether the watchdog reports a state for the port's queues.",
           .why = "Without a watchdog, one NIC that never stops sending pause frames can block the whole fabric.",
           .remedy = "Enable the PFC watchdog. `starctl configure apply` does so on a plane with `qos: lossless`."},
          each_roce_port(watchdog_of_port)};
}

}  // namespace starctl::checks
