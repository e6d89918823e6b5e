#include "checks/bmc/bmc_parts.h"

namespace starctl::checks {
namespace {

void judge_bmc_power(const Host& host) { judge_bmc_parts(host, host.facts.bmc.supplies, "power supply", true); }

}  // namespace

Check bmc_power() {
  return {{.id = "bmc.power",
           .weight = Weight::tuning,
           .summary = "every power supply that is fitted is healthy",
           .reads = "Power or PowerSubsystem of each chassis, over Redfish.",
           .why = "With a supply gone the host has no redundancy, and many pull the GPUs' power brake.",
           .remedy = "Check the supply's cord and feed, then replace it.",
           .costly = Costly::bmc},
          each_host(judge_bmc_power)};
}

}  // namespace starctl::checks
