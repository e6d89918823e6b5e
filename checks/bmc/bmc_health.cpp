#include "checks/bmc/bmc_parts.h"

namespace starctl::checks {
namespace {

void judge_bmc_health(const Host& host) { judge_bmc_parts(host, host.facts.bmc.systems, "system", true); }

}  // namespace

Check bmc_health() {
  return {{.id = "bmc.health",
           .weight = Weight::tuning,
           .summary = "the BMC calls the system, its processors and its memory healthy",
           .reads = "Status of each ComputerSystem, over Redfish.",
           .why = "The BMC sees faults that the operating system does not, and the vendor's support goes by its word.",
           .remedy = "Open the BMC's event log for the part that it means.",
           .costly = Costly::bmc},
          each_host(judge_bmc_health)};
}

}  // namespace starctl::checks
