#include "checks/bmc/bmc_parts.h"

namespace starctl::checks {
namespace {

void judge_bmc_fans(const Host& host) { judge_bmc_parts(host, host.facts.bmc.fans, "fan", false); }

}  // namespace

Check bmc_fans() {
  return {{.id = "bmc.fans",
           .weight = Weight::tuning,
           .summary = "every fan that is fitted is healthy and above its lower limit",
           .reads = "Thermal or ThermalSubsystem of each chassis, over Redfish.",
           .why = "With a fan gone the host passes at idle, and its GPUs throttle under load.",
           .remedy = "Reseat or replace the fan.",
           .costly = Costly::bmc},
          each_host(judge_bmc_fans)};
}

}  // namespace starctl::checks
