#include "agent/load/soak.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <thread>
#include <utility>

#include "agent/command.h"
#include "agent/load/host_rank.h"

namespace starctl::agent {
namespace {

class LapTimer {
 public:
  void add(Micros whole, Micros communicating, std::uint64_t wrong) {
    ++lap_.iterations;
    lap_.elapsed += whole;
    lap_.communicating += communicating;
    lap_.slowest = std::max(lap_.slowest, whole);
    lap_.wrong += wrong;
    squares_ += std::pow(static_cast<double>(whole.count()), 2);
  }

  Micros elapsed() const { return lap_.elapsed; }

  void report(const Party& party) {
    if (lap_.iterations == 0) return;
    const auto count = static_cast<double>(lap_.iterations);
    const double mean = static_cast<double>(lap_.elapsed.count()) / count;
    lap_.deviation = Micros(std::llround(std::sqrt(std::max(squares_ / count - mean * mean, 0.0))));
    party.reply(std::exchange(lap_, {}));
    squares_ = 0;
  }

 private:
  SoakLap lap_;
  double squares_ = 0;
};

void pause_until(Clock::time_point end, const std::function<bool()>& is_over) {
  while (!is_over() && Clock::now() < end) std::this_thread::sleep_until(std::min(end, Clock::now() + kCancelLatency));
}

// Simulates training. Filling and verifying the buffers takes part of the compute time, and a pause takes the rest.
std::vector<Detour> train(const SoakRequest& request, Party& party, LapTimer& timer) {
  HostRank host(request.setup, request.iteration, {}, party);
  const auto end = Clock::now() + request.duration;
  for (auto started = Clock::now(); host.first_rail().vote({started < end ? 0.0F : 1.0F}).front() == 0;) {
    std::vector<Nanos> communicating(host.rails());
    std::atomic<std::uint64_t> wrong{0};
    host.on_every_rail([&](std::size_t rail, RailRank& rank) {
      for (const CollectivePlan& plan : host.plans(rail)) {
        const auto computing_since = Clock::now();
        rank.prepare(plan);
        std::this_thread::sleep_until(computing_since + request.compute / host.plans(rail).size());
        const auto sending_since = Clock::now();
        rank.run(plan);
        communicating[rail] += Clock::now() - sending_since;
        wrong += rank.wrong_values(plan);
      }
    });
    const auto now = Clock::now();
    timer.add(std::chrono::ceil<Micros>(now - std::exchange(started, now)),
              std::chrono::ceil<Micros>(*std::max_element(communicating.begin(), communicating.end())), wrong);
    if (timer.elapsed() >= request.lap) timer.report(party);
  }
  party.meet();
  return host.detours();
}

void report_command(const char* name, const std::vector<std::string>& command, const CommandLimits& limits,
                    const Party& party) {
  Captured result = run_command(command, "", limits);
  result.name = name;
  if (!limits.stop) party.reply(std::move(result));
}

}  // namespace

void soak(const SoakRequest& request, Party& party) {
  const auto end = Clock::now() + request.duration;
  std::atomic<bool> stop{false};
  std::atomic<bool> is_loading{!request.command.empty()};
  RankReport report;
  {
    const std::jthread load([&] {
      if (is_loading) report_command(kSoakCommandItem, request.command, {end + 4 * party.seat.patience, stop}, party);
      is_loading = false;
    });
    const std::jthread sampler([&] {
      for (auto next = Clock::now() + request.lap / 2; !request.sampler.empty() && !stop && next < end;
           next += request.lap) {
        pause_until(next, [&] { return stop.load(); });
        report_command(kSoakSampleItem, request.sampler, {Clock::now() + party.seat.patience, stop}, party);
      }
    });
    LapTimer timer;
    report.trouble = party.attempt([&] {
      if (!request.setup.rails.empty()) report.detours = train(request, party, timer);
      pause_until(end, [&] { return party.is_over(); });
    });
    timer.report(party);
    pause_until(Clock::time_point::max(), [&] { return !is_loading || party.is_over(); });
    stop = party.is_over();
  }
  party.reply(std::move(report));
}

}  // namespace starctl::agent
