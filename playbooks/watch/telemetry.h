#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "diagnose/watch/counter_signals.h"
#include "isolate/journal/lapsed_isolations.h"
#include "playbooks/session.h"

namespace starctl {

struct TelemetrySample {
  CounterReadings readings{};
  LiveState live{};  // about every trunk, where it heals
  std::map<DeviceId, Error> unreachable{};
  std::vector<LapsedIsolation> lapsed{};
  Clock::time_point taken = Clock::now();
};

struct TelemetryOptions {
  Millis interval{};
  bool heals = false;
  std::string state_folder{};
  NodeNames node_names{};
};

// Reads every port, RDMA and GPU counter again and again. It has a thread and logins of its own, since a slow switch
// must not hold up the probes.
class Telemetry {
 public:
  Telemetry(const RunPlan& plan, const PoolOptions& access, TelemetryOptions options);
  Telemetry(const Telemetry&) = delete;
  Telemetry& operator=(const Telemetry&) = delete;
  ~Telemetry();

  // Those since the last call. It throws what the thread has thrown.
  std::vector<std::shared_ptr<TelemetrySample>> take();

 private:
  void sample_for_ever(PoolOptions access);

  const RunPlan& plan_;
  TelemetryOptions options_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  std::atomic<bool> stop_{false};
  std::vector<std::shared_ptr<TelemetrySample>> samples_;
  std::exception_ptr failure_;
  std::thread sampler_;
};

}  // namespace starctl
