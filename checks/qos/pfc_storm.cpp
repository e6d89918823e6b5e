#include "checks/link/links.h"

namespace starctl::checks {
namespace {

Opinion storm_at_port(const LinkPort& port, const LinkLimits& /*limits*/) {
  constexpr double kMostPausesASecond = 1000;
  if (port.is_stormed) return bad("no storm", "the watchdog holds a queue as stormed");
  if (const auto storms = port.rise_of(LinkCounter::storms); storms > 0U)
    return bad("no storm", "storms: " + as_rate(storms.value_or(0), port));
  const auto pauses = port.rise_of(LinkCounter::pauses);
  if (!pauses) return moot("it does not count pauses");
  if (const auto why = standstill_of(port)) return untold(*why);
  const std::string observed = "pauses received: " + as_rate(*pauses, port);
  if (is_held_by_pauses(port)) return bad("no storm", observed + ", and it sent nothing");
  if (static_cast<double>(*pauses) >
      kMostPausesASecond * std::chrono::duration<double>(port.interval.value_or(Micros{})).count())
    return doubtful("at most 1,000 pauses a second", observed);
  return fine("no storm");
}

}  // namespace

Check pfc_storm() {
  return {{.id = "pfc.storm",
           .summary = "no port is held by a storm of pauses",
           .reads = "The watchdog's state, pause frames and bytes sent, read twice.",
           .why = "Pauses spread upstream, and stop flows that never go near their cause.",
           .remedy = "Look at the device at the other end of this port: its NIC or its queue is not draining.",
           .blames = Blames::cable},
          each_port(storm_at_port)};
}

}  // namespace starctl::checks
