#include <algorithm>
#include <cmath>
#include <span>

#include "checks/load/loaded.h"

namespace starctl::checks {
namespace {

double mean_iteration(std::span<const SoakInterval> laps) {
  const SoakInterval total = SoakFacts{{laps.begin(), laps.end()}}.total();
  return seconds_in(total.elapsed) / static_cast<double>(std::max<std::uint64_t>(total.iterations, 1));
}

void judge_soak_pace(const SoakView& cluster, Findings& findings) {
  each_soaked_host(cluster, findings, [&](DeviceId host, const SoakFacts& soak) {
    const SoakInterval total = soak.total();
    if (total.iterations == 0) return findings.on(host).skip("it had no traffic; see soak.traffic");
    const double mean = mean_iteration(soak.laps);
    const Ratio jitter{seconds_in(total.deviation) / mean};
    const std::size_t third = soak.laps.size() / 3;
    const std::span laps(soak.laps);
    const Ratio slowdown{third == 0 ? 0 : mean_iteration(laps.last(third)) / mean_iteration(laps.first(third)) - 1};
    const auto most = cluster.profile_of(host).load.max_jitter;
    findings.on(host).advise(!most || (jitter <= *most && slowdown <= *most),
                             "jitter and slowing of at most " + to_string(most.value_or(Ratio{})),
                             fmt::format("an iteration takes {}, with jitter of {}; communication is {}{}",
                                         as_time(Nanos(std::llround(mean * 1e9))), to_string(jitter),
                                         to_string(Ratio{seconds_in(total.communicating) / seconds_in(total.elapsed)}),
                                         most && slowdown > *most ? "; it slowed by " + to_string(slowdown) : ""));
  });
}

}  // namespace

Check soak_pace() {
  return {{.id = "soak.pace",
           .summary = "the iteration time stays steady throughout the soak",
           .reads = "The mean and standard deviation of the iteration time, the share spent communicating, and the "
                    "last third of the soak compared with the first.",
           .why = "Jitter, or a slowdown as the hardware warms up, delays every step of a synchronous job.",
           .remedy = "See soak.counters and soak.gpus. Run `starctl probe collective` to find a slow part."},
          judge_soak_pace};
}

}  // namespace starctl::checks
