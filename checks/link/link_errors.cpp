#include "checks/link/links.h"

namespace starctl::checks {
namespace {

PortResult errors_of_port(const LinkPort& port, const LinkLimits& /*limits*/) {
  const Sampled* errors = port.counter(LinkCounter::errors);
  if (errors != nullptr && errors->rise > 0U)
    return failed("no errors", "errors: " + as_rate(errors->rise.value_or(0), port));
  if (const auto why = standstill_of(port)) return undetermined(*why);
  if (errors != nullptr && errors->total > 0 && !errors->is_stuck && (errors->rise || !port.interval))
    return warned("no errors",
                  fmt::format("{} since its counters were cleared{}", counted(errors->total, "error"),
                              errors->rise ? ", and none now" : ""),
                  "Clear the counters, and scan again under load.");
  if (errors != nullptr && errors->total == 0 && !port.interval) return passed("no errors");
  return without_rate(port, LinkCounter::errors, "errors").value_or(passed("no errors"));
}

}  // namespace

Check link_errors() {
  return {{.id = "link.errors",
           .summary = "no port receives corrupted packets",
           .reads = "Two readings of input errors. On InfiniBand: symbol, receive, link integrity and overrun errors.",
           .why = "A corrupted packet stalls a collective until it is resent. The receiving port counts the error.",
           .remedy = "Clean and reseat the cable at both ends. If the errors continue, replace it.",
           .blames = Blames::cable},
          each_port(errors_of_port)};
}

}  // namespace starctl::checks
