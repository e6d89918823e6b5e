#include "checks/link/links.h"

namespace starctl::checks {
namespace {

PortResult discards_of_port(const LinkPort& port, const LinkLimits& /*limits*/) {
  if (const auto rise = port.rise_of(LinkCounter::discards); rise > 0U)
    return warned("no discards", "discards: " + as_rate(rise.value_or(0), port));
  PortResult result = without_rate(port, LinkCounter::discards, "discards").value_or(passed("no discards"));
  if (result.status == Status::fail) result.status = Status::warn;
  return result;
}

}  // namespace

Check link_discards() {
  return {{.id = "link.discards",
           .summary = "no port discards packets",
           .reads = "Two readings of each port's input and output discard counters.",
           .why = "A lossless fabric drops nothing. This only warns, as switches also count ignored control traffic.",
           .remedy = "Look for congestion, an MTU that is too small, or PFC that is disabled."},
          each_port(discards_of_port)};
}

}  // namespace starctl::checks
