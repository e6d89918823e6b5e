#include <algorithm>
#include <cmath>
#include <span>

#include "checks/load/soaked.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

double mean_iteration(std::span<const SoakLap> laps) {
  const SoakLap total = SoakFacts{{laps.begin(), laps.end()}}.total();
  return seconds_in(total.elapsed) / static_cast<double>(std::max<std::uint64_t>(total.iterations, 1));
}

void judge_soak_pace(const SoakView& cluster, Findings& findings) {
  each_soaked_host(cluster, findings, [&](DeviceId host, const SoakFacts& soak) {
    const SoakLap total = soak.total();
    if (total.iterations == 0) return findings.on(host).skip("it had no traffic; see soak.traffic");
    const double mean = mean_iteration(soak.laps);
    const Ratio jitter{seconds_in(total.deviation) / mean};
    const std::size_t third = soak.laps.size() / 3;
    const Ratio sag{
        third == 0
            ? 0
            : mean_iteration(std::span(soak.laps).last(third)) / mean_iteration(std::span(soak.laps).first(third)) - 1};
    const auto most = cluster.profile_of(host).load.max_jitter;
    findings.on(host).advise(!most || (jitter <= *most && sag <= *most),
                             "jitter and slowing of at most " + to_string(most.value_or(Ratio{})),
                             fmt::format("an iteration takes {}, with jitter of {}; communication is {}{}",
                                         as_time(Nanos(std::llround(mean * 1e9))), to_string(jitter),
                                         to_string(Ratio{seconds_in(total.communicating) / seconds_in(total.elapsed)}),
                                         most && sag > *most ? "; it slowed by " + to_string(sag) : ""));
  });
}

}  // namespace

Check soak_pace() {
  return {{.id = "soak.pace",
           .summary = "iterations take a steady time",
           .reads = "The time of each iteration, its standard deviation, communication's share of it, and the last "
                    "third of the soak against the first.",
           .why = "Jitter, and a pace that sags as parts warm up, cost a synchronous job on every step.",
           .remedy = "See soak.counters and soak.gpus; `starctl probe collective` names a slow part."},
          judge_soak_pace};
}

}  // namespace starctl::checks
