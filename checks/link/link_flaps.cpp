#include "checks/link/links.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

Opinion flaps_of_port(const LinkPort& port, const LinkLimits& /*limits*/) {
  constexpr std::uint64_t kMostFromCablingWork = 50;
  const Sampled* flaps = port.counter(LinkCounter::flaps);
  if (flaps == nullptr) return moot("it does not count its flaps");
  if (flaps->rise > 0U)
    return bad("a link that stays up", "changes of state: " + as_rate(flaps->rise.value_or(0), port));
  if (flaps->total > kMostFromCablingWork)
    return doubtful("a link that stays up",
                    counted(flaps->total, "change of state", "changes of state") + " since its counters were cleared");
  return without_rate(port, LinkCounter::flaps, "flaps").value_or(fine("it stayed up"));
}

}  // namespace

Check link_flaps() {
  return {{.id = "link.flaps",
           .summary = "no link goes down or retrains during the scan",
           .reads = "Each port's changes of state, read twice.",
           .why = "A link that flaps is up whenever someone looks.",
           .remedy = "Clean the fibre and reseat the module at both ends, then replace them.",
           .blames = Blames::cable,
           .fails_on_down_link = true},
          each_port(flaps_of_port)};
}

}  // namespace starctl::checks
