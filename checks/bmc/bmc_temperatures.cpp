#include "checks/bmc/bmc_parts.h"

namespace starctl::checks {
namespace {

void judge_bmc_temperatures(const Host& host) {
  judge_bmc_parts(host, host.facts.bmc.temperatures, "temperature sensor", true);
}

}  // namespace

Check bmc_temperatures() {
  return {{.id = "bmc.temperatures",
           .weight = Weight::tuning,
           .summary = "every sensor is healthy and under its own limits",
           .reads = "Thermal or ThermalMetrics of each chassis, over Redfish.",
           .why = "A hot inlet means a fault of the rack or the room, which every host there will soon show.",
           .remedy = "Check the rack's airflow, its blanking panels and the cooling.",
           .costly = Costly::bmc},
          each_host(judge_bmc_temperatures)};
}

}  // namespace starctl::checks
