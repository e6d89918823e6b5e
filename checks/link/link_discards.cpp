#include "checks/link/links.h"

namespace starctl::checks {
namespace {

Opinion discards_of_port(const LinkPort& port, const LinkLimits& /*limits*/) {
  if (const auto rise = port.rise_of(LinkCounter::discards); rise > 0U)
    return doubtful("no discards", "discards: " + as_rate(rise.value_or(0), port));
  Opinion opinion = without_rate(port, LinkCounter::discards, "discards").value_or(fine("no discards"));
  if (opinion.status == Status::fail) opinion.status = Status::warn;
  return opinion;
}

}  // namespace

Check link_discards() {
  return {
      {.id = "link.discards",
       .summary = "no port discards packets",
       .reads = "Input and output discards, read twice.",
       .why = "A lossless fabric discards none. It only warns, since switches also count stray control traffic here.",
       .remedy = "Look for congestion, an MTU that is too small, or PFC that is off."},
      each_port(discards_of_port)};
}

}  // namespace starctl::checks
