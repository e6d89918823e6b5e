#include "checks/link/links.h"

namespace starctl::checks {
namespace {

PortResult flaps_of_port(const LinkPort& port, const LinkLimits& /*limits*/) {
  constexpr std::uint64_t kMostFromCablingWork = 50;  // installing cables also causes some flaps
  const Sampled* flaps = port.counter(LinkCounter::flaps);
  if (flaps == nullptr) return skipped("it does not count its flaps");
  if (flaps->rise > 0U)
    return failed("a link that stays up", "link state changes: " + as_rate(flaps->rise.value_or(0), port));
  if (flaps->total > kMostFromCablingWork)
    return warned("a link that stays up",
                  counted(flaps->total, "link state change") + " since its counters were cleared");
  return without_rate(port, LinkCounter::flaps, "flaps").value_or(passed("it stayed up"));
}

}  // namespace

Check link_flaps() {
  return {{.id = "link.flaps",
           .summary = "no link goes down or retrains during the scan",
           .reads = "Two readings of each port's count of link state changes.",
           .why = "A flapping link is up most of the time, so one reading of its state misses the fault.",
           .remedy = "Clean the fibre and reseat both transceivers. If the link still flaps, replace them.",
           .blames = Blames::cable,
           .fails_on_down_link = true},
          each_port(flaps_of_port)};
}

}  // namespace starctl::checks
