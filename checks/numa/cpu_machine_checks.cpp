#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_cpu_machine_checks(const Host& host) {
  warn_of_recent(host, KernelEventKind::machine_check, "no machine check");
}

}  // namespace

Check cpu_machine_checks() {
  return {{.id = "cpu.machine_checks",
           .summary = "the processors have logged no recent machine check",
           .reads = "`dmesg`.",
           .why = "Corrected errors in a cache, a memory channel or a socket link often come before one that is not.",
           .remedy = "Decode them with rasdaemon or mcelog, and have the part replaced if they go on."},
          each_host(judge_cpu_machine_checks)};
}

}  // namespace starctl::checks
