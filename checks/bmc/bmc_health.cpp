#include "checks/bmc/bmc_parts.h"

namespace starctl::checks {

Check bmc_health() {
  return {{.id = "bmc.health",
           .weight = Weight::tuning,
           .summary = "the BMC reports the system, its processors and its memory as healthy",
           .reads = "Status of each ComputerSystem, over Redfish.",
           .why = "The BMC detects faults that the operating system cannot, and vendor support relies on it.",
           .remedy = "Read the BMC's event log to find the faulty part.",
           .collector = OptionalCollector::bmc},
          each_host([](const Host& host) { judge_bmc_parts(host, host.facts.bmc.systems, "system"); })};
}

}  // namespace starctl::checks
