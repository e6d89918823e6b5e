#include "checks/bmc/bmc_parts.h"

namespace starctl::checks {
namespace {

void judge_bmc_bios(const Host& host, Baseline& baseline) {
  if (has_bmc(host) && host.has(host.facts.bmc.bios))
    baseline.add(host, {*host.facts.bmc.bios, host.profile.system.bios});
}

}  // namespace

Check bmc_bios() {
  return {{.id = "bmc.bios",
           .weight = Weight::tuning,
           .summary = "the BIOS version is the profile's, or that of the host's siblings",
           .reads = "BiosVersion of the ComputerSystem, over Redfish.",
           .why = "The BIOS sets ACS, the IOMMU and the NUMA layout, and a replaced board arrives with other defaults.",
           .remedy = "Update the BIOS to the fleet's version, and apply the fleet's settings.",
           .costly = Costly::bmc},
          compared(judge_bmc_bios)};
}

}  // namespace starctl::checks
