#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "diagnose/watch/counter_signals.h"
#include "isolate/journal/lapsed_isolations.h"
#include "playbooks/session.h"
#include "playbooks/watch/watch.h"

namespace starctl {

struct TelemetrySample {
  CounterReadings readings{};
  LiveState live{};  // with --heal, it covers every inter-switch link
  std::map<DeviceId, Error> unreachable{};
  std::vector<LapsedIsolation> lapsed{};  // isolated parts that are back in service
  Clock::time_point taken = Clock::now();
};

// Reads every port, RDMA and GPU counter at intervals. It has its own thread and logins, so that a slow switch cannot
// delay the probes.
class Telemetry {
 public:
  Telemetry(const RunPlan& plan, const PoolOptions& access, const WatchOptions& options)
      : sampler_([&, access](const std::stop_token& stop) { sample_until(stop, plan, access, options); }) {}

  // Returns the samples taken since the last call. Rethrows any exception from the thread.
  std::vector<std::shared_ptr<TelemetrySample>> take();

 private:
  void sample_until(const std::stop_token& stop, const RunPlan& plan, PoolOptions access, const WatchOptions& options);

  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::vector<std::shared_ptr<TelemetrySample>> samples_;
  std::exception_ptr failure_;
  std::jthread sampler_;  // last, so that it stops before the other members are destroyed
};

}  // namespace starctl
