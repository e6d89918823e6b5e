#include <algorithm>
#include <bit>
#include <numeric>

#include "agent/load/host_rank.h"
#include "agent/requests.h"

namespace starctl::agent {
namespace {

constexpr float kMaxIterations = 2000;
constexpr Rank kMaxRanksForWholeMatrix = 16;
constexpr int kTimings = 3;
constexpr std::size_t kMaxTimedAlone = 32;
constexpr float kWorthTimingAgain = 1.25F;

// The same exchange, but with a single float each way, for use as a signal.
CollectivePlan signal_along(CollectivePlan plan) {
  Step& step = plan.steps.front();
  step.send.count = std::min<std::size_t>(step.send.count, 1);
  step.receive.count = std::min<std::size_t>(step.receive.count, 1);
  return plan;
}

// The receiver starts its clock and then asks for the data. If it were timed from a barrier, a rank that left the
// barrier late would find the data already there, and a slow link could look fast. The two peers first synchronise with
// each other, so that neither waits for a third rank.
Nanos time_piece(RailRank& rank, const CollectivePlan& plan) {
  const CollectivePlan forth = signal_along(plan);
  CollectivePlan back = forth;
  std::swap(back.steps.front().send, back.steps.front().receive);
  rank.run(forth);
  rank.run(back);
  const auto started = Clock::now();
  rank.run(back);
  rank.take_waits();
  rank.transport().discards = true;
  const Nanos asking = Clock::now() - started;
  rank.run(plan);
  rank.transport().discards = false;
  return asking + rank.take_waits()[plan.steps.front().receive.peer];
}

// Takes the minimum of a few timings, because noise only adds time. Stops early if any rank's timing was very long.
Nanos least_wait(RailRank& rank, const CollectivePlan& plan) {
  constexpr Millis kLongEnough{400};
  Nanos least = Nanos::max();
  for (int i = 0; i < kTimings && rank.sum_over_ranks({i > 0 && least > kLongEnough ? 1.0F : 0.0F}).front() == 0; ++i)
    least = std::min(least, time_piece(rank, plan));
  return least;
}

// Every rank has the same timings, so all ranks choose the same cells.
std::vector<std::size_t> slowest_cells(const std::vector<float>& times) {
  std::vector<std::size_t> places(times.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, [&](std::size_t a, std::size_t b) { return times[a] > times[b]; });
  const float usual = times[places[places.size() - 1 - places.size() / 4]];
  std::erase_if(places, [&](std::size_t place) { return times[place] <= kWorthTimingAgain * usual; });
  places.resize(std::min(places.size(), kMaxTimedAlone));
  return places;
}

// One exchange for each distance around the ring. With many ranks, only the powers of two are used.
std::vector<CollectivePlan> matrix_plans(const RankInfo& rank_info, std::uint64_t bytes) {
  const std::size_t count = bytes / sizeof(float);
  std::vector<CollectivePlan> plans;
  for (Rank by = 1; count > 0 && by < rank_info.size; ++by) {
    if (rank_info.size > kMaxRanksForWholeMatrix && !std::has_single_bit(by) &&
        !std::has_single_bit(rank_info.size - by))
      continue;
    const Step step{.send = {(rank_info.rank + by) % rank_info.size, 0, count},
                    .receive = {(rank_info.rank + rank_info.size - by) % rank_info.size, count, count}};
    plans.push_back({.collective = Collective::send_receive, .count = count, .steps = {step}});
  }
  return plans;
}

// In a running collective all ranks wait equally for the slowest, so their timings do not say which one it is. The
// delay matrix times each exchange by itself, after a barrier, so that each wait is caused by exactly one peer.
std::vector<DelayCell> time_cells(RailRank& rank, const RankInfo& rank_info, const std::vector<CollectivePlan>& plans) {
  if (plans.empty()) return {};
  rank.prepare(plans.front());
  std::vector<DelayCell> cells;
  std::vector<float> times(rank_info.size * plans.size());
  for (const CollectivePlan& plan : plans) {
    const Nanos together = least_wait(rank, plan);
    times[rank_info.rank * plans.size() + cells.size()] = std::chrono::duration<float>(together).count();
    cells.push_back({0, plan.steps.front().receive.peer, together});
  }
  // Time the slow cells again, one at a time. A flow that only collided with another on an uplink is then fast.
  for (const std::size_t place : slowest_cells(rank.sum_over_ranks(times))) {
    const auto receiver = static_cast<Rank>(place / plans.size());
    CollectivePlan alone = plans[place % plans.size()];
    Step& step = alone.steps.front();
    if (step.send.peer != receiver) step.send.count = 0;
    if (rank_info.rank != receiver) step.receive.count = 0;
    const Nanos waited = least_wait(rank, alone);
    if (rank_info.rank == receiver) cells[place % plans.size()].alone = waited;
  }
  return cells;
}

// Times the same computation on every rank, and then each rank's wait for the others.
void time_arrival(RailRank& rank, std::uint32_t passes, RankReport& report) {
  constexpr int kArrivals = 5;
  const std::vector<float> ones(std::size_t{64} << 10U, 1.0F);
  std::vector<float> sums(ones.size());
  std::vector<Micros> computed;
  std::vector<Micros> waited;
  for (int i = 0; i < kArrivals; ++i) {
    rank.sum_over_ranks({0});
    const auto started = Clock::now();
    for (std::uint32_t pass = 0; pass < passes; ++pass) add_floats(ones.data(), sums.data(), sums.data(), sums.size());
    const auto arrived = Clock::now();
    rank.sum_over_ranks({sums.front()});
    computed.push_back(std::chrono::ceil<Micros>(arrived - started));
    waited.push_back(std::chrono::ceil<Micros>(Clock::now() - arrived));
  }
  // Use the median, not the minimum, so that a host that is slow only most of the time is also found.
  for (auto* times : {&computed, &waited}) std::sort(times->begin(), times->end());
  report.computed = computed[kArrivals / 2];
  report.waited = waited[kArrivals / 2];
}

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
