#include "checks/baseline.h"

namespace starctl::checks {
namespace {

void judge_memory_dimms(const Host& host, Baseline& baseline) {
  if (!host.has(host.facts.memory_controllers)) return;
  const std::size_t dimms = dimms_in(*host.facts.memory_controllers);
  if (dimms > 0) {
    baseline.add(host, {counted(dimms, "DIMM"), pinned_count(host.profile.cpu.dimms, "DIMM")});
  } else if (host.profile.cpu.dimms) {
    host.on().error({"no EDAC driver lists the DIMMs", "Load the processor's EDAC module.", ErrorKind::not_installed});
  } else {
    host.on().skip("no EDAC driver lists the DIMMs");
  }
}

}  // namespace

Check memory_dimms() {
  return {
      {.id = "memory.dimms",
       .summary = "the host has the DIMMs of its profile, or of its siblings",
       .reads =
           "dimm*/size under /sys/devices/system/edac/mc. AMD's driver lists ranks, which are counted in their place.",
       .why = "A missing DIMM leaves its channel empty, and the processor then interleaves memory over fewer channels.",
       .remedy = "Find the empty or disabled slot in the BMC's memory inventory, and reseat or replace the DIMM."},
      compared(judge_memory_dimms)};
}

}  // namespace starctl::checks
