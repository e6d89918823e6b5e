#include "checks/baseline.h"

namespace starctl::checks {
namespace {

void judge_memory_dimms(const Host& host, Baseline& baseline) {
  if (!host.has(host.facts.memory_controllers)) return;
  const std::size_t dimms = dimms_in(*host.facts.memory_controllers);
  if (dimms > 0) return baseline.add(host, {counted(dimms, "DIMM"), pinned_count(host.profile.cpu.dimms, "DIMM")});
  const std::string why = "no EDAC driver lists the DIMMs";
  if (!host.profile.cpu.dimms) return host.on().skip(why);
  host.on().error({why, "Load the processor's EDAC module.", ErrorKind::not_installed});
}

}  // namespace

Check memory_dimms() {
  return {{.id = "memory.dimms",
           .summary = "the number of DIMMs matches the profile, or else most other hosts",
           .reads = "dimm*/size under /sys/devices/system/edac/mc. On AMD, ranks are counted instead of DIMMs.",
           .why = "A missing DIMM leaves a memory channel empty, which reduces memory bandwidth.",
           .remedy = "Find the empty or disabled slot in the BMC's memory inventory. Reseat or replace that DIMM."},
          compared(judge_memory_dimms)};
}

}  // namespace starctl::checks
