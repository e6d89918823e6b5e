#include "checks/link/links.h"

namespace starctl::checks {
namespace {

PortResult storm_at_port(const LinkPort& port, const LinkLimits& /*limits*/) {
  constexpr double kMostPausesASecond = 1000;
  if (port.is_stormed) return failed("no storm", "the PFC watchdog reports a storm on a queue");
  if (const auto storms = port.rise_of(LinkCounter::storms); storms > 0U)
    return failed("no storm", "storms: " + as_rate(storms.value_or(0), port));
  const auto pauses = port.rise_of(LinkCounter::pauses);
  if (!pauses) return skipped("it does not count pauses");
  if (const auto why = standstill_of(port)) return undetermined(*why);
  const std::string observed = "pauses received: " + as_rate(*pauses, port);
  if (is_held_by_pauses(port)) return failed("no storm", observed + ", and it sent nothing");
  if (static_cast<double>(*pauses) > kMostPausesASecond * seconds_in(port.interval.value_or(Micros{})))
    return warned("at most 1,000 pauses a second", observed);
  return passed("no storm");
}

}  // namespace

Check pfc_storm() {
  return {{.id = "pfc.storm",
           .summary = "no port is blocked by a PFC pause storm",
           .reads = "Two readings of each port's PFC watchdog state, pause frames and bytes sent.",
           .why = "Pause frames spread upstream and stop flows that never pass the port that caused them.",
           .remedy = "Check the device at the other end of the cable: its NIC or its queue is not draining.",
           .blames = Blames::cable},
          each_port(storm_at_port)};
}

}  // namespace starctl::checks
