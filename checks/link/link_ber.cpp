#include "checks/link/grading.h"
#include "checks/link/links.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

std::optional<Opinion> objection_after_fec(const LinkPort& port, const LinkLimits& limits) {
  if (port.effective_ber <= limits.max_ber) return std::nullopt;
  const bool is_over = port.rise_of(LinkCounter::uncorrectable).has_value();
  return (is_over ? doubtful : bad)(
      fmt::format("at most {} after FEC", to_string(limits.max_ber)),
      fmt::format("{} after FEC, since it was cleared{}", to_string(port.effective_ber.value_or(Ber{})),
                  is_over ? "; no error now" : ""),
      "");
}

Opinion ber_of_port(const LinkPort& port, const LinkLimits& limits) {
  if (const auto lost = port.rise_of(LinkCounter::uncorrectable); lost > 0U)
    return bad("no errors after FEC", "errors that FEC could not correct: " + as_rate(lost.value_or(0), port));
  const auto after_fec = objection_after_fec(port, limits);
  if (after_fec && after_fec->status == Status::fail) return *after_fec;
  if (const auto why = fec_counter_trouble(port)) return untold(*why);
  const auto sampled = sampled_raw_ber(port);
  const auto raw = sampled ? sampled : port.raw_ber;
  if (raw > limits.max_raw_ber) {
    const Ber rate = raw.value_or(Ber{});
    return (rate.value > limits.max_raw_ber.value * kMarginalFactor ? bad : doubtful)(
        fmt::format("at most {} before FEC", to_string(limits.max_raw_ber)),
        fmt::format("{} before FEC{}", to_string(rate), sampled ? "" : ", since it was cleared"), "");
  }
  if (after_fec) return *after_fec;
  if (port.fec == Fec::none) return moot("it runs without FEC, so link.errors counts its errors");
  if (raw || (!port.interval && port.rise_of(LinkCounter::corrected_bits) == 0U)) return fine("within the limits");
  if (const Sampled* lost = port.counter(LinkCounter::uncorrectable);
      lost != nullptr && lost->total > 0 && !port.interval)
    return doubtful("no errors after FEC",
                    counted(lost->total, "error") + " that FEC could not correct, since it was cleared");
  if (port.fec == Fec::rs || (needs_fec(port) && !port.is_in_band))
    return untold({"it uses FEC, and does not count what that corrects",
                   "Install mlxlink on a host; on a switch, turn its FEC counters on."});
  return moot("it gives no figures of FEC");
}

}  // namespace

Check link_ber() {
  return {{.id = "link.ber",
           .summary = "bit error rates before and after FEC are within their limits",
           .reads = "FEC's counters, read twice, by lane where mlxlink gives them; otherwise the device's own rates.",
           .why = "FEC hides a dirty fibre until it no longer can. The rate before FEC is the margin that is left.",
           .remedy = "Clean the fibre at both ends, then replace the module or the cable.",
           .blames = Blames::cable},
          each_port(ber_of_port)};
}

}  // namespace starctl::checks
