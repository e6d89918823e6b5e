#include "checks/link/links.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

Opinion errors_of_port(const LinkPort& port, const LinkLimits& /*limits*/) {
  const Sampled* errors = port.counter(LinkCounter::errors);
  if (errors != nullptr && errors->rise > 0U)
    return bad("no errors", "errors: " + as_rate(errors->rise.value_or(0), port));
  if (const auto why = standstill_of(port)) return untold(*why);
  if (errors != nullptr && errors->total > 0 && !errors->is_stuck && (errors->rise || !port.interval))
    return doubtful("no errors",
                    fmt::format("{} since its counters were cleared{}", counted(errors->total, "error"),
                                errors->rise ? ", and none now" : ""),
                    "Clear the counters, and scan again under load.");
  if (errors != nullptr && errors->total == 0 && !port.interval) return fine("no errors");
  return without_rate(port, LinkCounter::errors, "errors").value_or(fine("no errors"));
}

}  // namespace

Check link_errors() {
  return {{.id = "link.errors",
           .summary = "no port receives damaged packets",
           .reads = "Input errors, read twice; on InfiniBand, symbol, receive, link integrity and overrun errors.",
           .why = "Each damaged packet stalls a collective until it is sent again. The port that counts them is at the "
                  "receiving end.",
           .remedy = "Clean and reseat the cable at both ends, then replace it.",
           .blames = Blames::cable},
          each_port(errors_of_port)};
}

}  // namespace starctl::checks
