#include "checks/declarations.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  for (const DeviceId host : cluster.hosts) {
    const auto& log = cluster.facts[host].kernel_log;
    if (!findings.has(host, log)) continue;
    const auto& errors = log->hardware_errors;
    if (errors.empty()) {
      findings.on(host).pass("no uncorrected hardware error");
    } else {
      findings.on(host).fail("no uncorrected hardware error",
                             concat(counted(errors.size(), "line"), ", the first: ", errors.front()));
    }
  }
}

}  // namespace

Check kernel_log() {
  return {{.id = "kernel.log",
           .needs = Needs::capture,
           .weight = Weight::fault,
           .summary = "the kernel's log holds no uncorrected hardware error",
           .reads = "`dmesg`, through sudo where the kernel restricts it.",
           .why = "An uncorrected memory or PCIe error, or a GPU that left the bus, kills the ranks on that host and "
                  "tends to recur.",
           .remedy = "Have the part that the line names examined, and reboot."},
          judge};
}

}  // namespace starctl::checks
