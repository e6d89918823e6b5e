#include <algorithm>

#include "agent/group_tests.h"
#include "agent/load/delay_matrix.h"

namespace starctl::agent {
namespace {

constexpr float kMaxIterations = 2000;

// Results are verified after the warm-up and after the last iteration, and cleared between the two.
CollectiveTiming time_collective(HostRank& host, std::size_t spec, Millis duration, Rank ranks) {
  std::vector<CollectiveTiming> rails(host.rails());
  std::vector<std::vector<Nanos>> waits(host.rails());
  const auto run = [&](std::uint32_t iterations) {
    host.on_every_rail([&](std::size_t rail, RailRank& rank) { rank.prepare(host.plans(rail)[spec]); });
    host.on_every_rail([&](std::size_t rail, RailRank& rank) {
      const CollectivePlan& plan = host.plans(rail)[spec];
      rank.sum_over_ranks({0});
      const auto started = Clock::now();
      for (std::uint32_t i = 0; i < iterations; ++i) rank.run(plan);
      rails[rail].elapsed = Clock::now() - started;
      waits[rail] = rank.take_waits();
      rank.sum_over_ranks({0});
      rails[rail].wrong += rank.wrong_values(plan);
    });
    CollectiveTiming whole{.iterations = iterations};
    for (const CollectiveTiming& rail : rails) {
      whole.elapsed = std::max(whole.elapsed, rail.elapsed);
      whole.wrong += rail.wrong;
    }
    return whole;
  };
  const float all_ranks =
      host.first_rail().sum_over_ranks({std::chrono::duration<float>(run(1).elapsed).count()}).front();
  const float fitting = std::chrono::duration<float>(duration).count() * static_cast<float>(ranks) / all_ranks;
  CollectiveTiming timing = run(fitting >= 1 ? static_cast<std::uint32_t>(std::min(fitting, kMaxIterations)) : 1);
  for (Rank peer = 0; peer < ranks; ++peer) {
    Nanos longest{};
    for (const auto& of_rail : waits) longest = std::max(longest, of_rail[peer]);
    if (longest > Nanos()) timing.waits.push_back({peer, std::chrono::ceil<Micros>(longest)});
  }
  return timing;
}

// The delay matrix runs first, because it finds a slow part faster than a large collective can finish over that part.
void measure(const CollectiveRequest& request, Group& group, RankReport& report) {
  const auto exchanges = matrix_plans(group.rank_info, request.cell_bytes);
  HostRank host(request.setup, request.specs, exchanges, group);
  time_arrival(host.first_rail(), request.compute_passes, report);
  std::vector<std::vector<DelayCell>> cells(host.rails());
  host.on_every_rail(
      [&](std::size_t rail, RailRank& rank) { cells[rail] = time_cells(rank, group.rank_info, exchanges); });
  for (std::uint32_t rail = 0; rail < cells.size(); ++rail) {
    for (const DelayCell& cell : cells[rail]) report.cells.emplace_back(cell).rail = rail;
  }
  for (std::size_t i = 0; i < request.specs.size(); ++i) {
    CollectiveTiming& timing = report.timings.emplace_back(time_collective(host, i, request.duration, group.size()));
    timing.spec = request.specs[i];
    timing.spec.bytes = host.plans(0)[i].count * sizeof(float) * host.rails();
  }
  group.barrier();
  report.reroutes = host.reroutes();
}

}  // namespace

void run_collectives(const CollectiveRequest& request, Group& group) {
  RankReport report;
  report.agent_error = group.run_or_abort([&] { measure(request, group, report); });
  group.reply(std::move(report));
}

}  // namespace starctl::agent
