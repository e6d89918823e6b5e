#include "checks/host.h"

namespace starctl::checks {

Check cpu_machine_checks() {
  return {
      {.id = "cpu.machine_checks",
       .summary = "the processors have logged no recent machine check",
       .reads = "`dmesg`.",
       .why = "Corrected errors in a cache, memory channel or socket link often precede an uncorrected one.",
       .remedy = "Decode the errors with rasdaemon or mcelog. Replace the part if they continue."},
      each_host([](const Host& host) { warn_of_recent(host, KernelEventKind::machine_check, "no machine check"); })};
}

}  // namespace starctl::checks
