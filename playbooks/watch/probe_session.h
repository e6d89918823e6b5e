#pragma once

#include "playbooks/judge/judge.h"
#include "playbooks/watch/telemetry.h"
#include "probes/loss_monitor.h"

namespace starctl {

// Each round of probes waits for every agent, so an agent that is silent for 3 seconds is treated as lost.
inline PoolOptions with_short_silence_limit(PoolOptions access) {
  access.silence = Millis(3000);
  return access;
}

// Runs the probes of `watch` and `isolate`. It keeps the records since the last trace, except the counts of earlier
// rounds. That is enough to diagnose the present state, and it does not grow over time.
class ProbeSession {
 public:
  ProbeSession(const RunPlan& plan, const PoolOptions& access, const RunOptions& options, bool keeps_shells,
               Session::Tick tick = {});

  // start_monitor and run_sweep log in again if needed. They skip devices that fail `may_answer`, to avoid timeouts.
  void start_monitor(const TelemetrySample& sample);
  void run_sweep(const TelemetrySample& sample);

  // Whether the sample reached the device, and its connection has not been lost since.
  bool may_answer(DeviceId device, const TelemetrySample& sample) const;
  RoundResult round();
  LossMonitor* monitor() { return monitor_.get(); }  // null after a sweep, or after it was dropped
  void drop_monitor();
  // Whether the last round located a fault by repeated probes, less than a second ago.
  bool has_just_located() const { return located_at_ && Clock::now() < *located_at_ + Millis(1000); }

  // These belong to the last trace or sweep. They are valid until the monitor is dropped.
  const SweepScope& sweep_scope() const { return *sweep_scope_; }
  Prober& prober() const { return *prober_; }

  RunResult diagnose() const { return judge_run(plan_, session.facts); }
  // A copy of the current records, which `store` can save as a run later.
  std::vector<Record> evidence() const;
  Outcome store(const std::vector<Record>& evidence, const Manifest& manifest, const std::string& dir) const;

  std::size_t hosts_connected() const;
  bool has_lost(DeviceId host) const { return !session.facts[host].login || session.facts[host].lost; }

  Session session;
  PacketTally packets;  // totals since the session began

 private:
  std::unique_ptr<Prober> start(const TelemetrySample& sample);

  const RunPlan& plan_;
  UdpPort probe_port_;
  bool keeps_shells_;
  std::map<DeviceId, Clock::time_point> lost_at_;
  std::vector<Record> setup_records_;
  std::vector<Record> counts_;
  std::unique_ptr<SweepScope> sweep_scope_;
  std::unique_ptr<LossMonitor> monitor_;
  std::unique_ptr<Prober> sweeper_;
  Prober* prober_ = nullptr;  // the monitor's prober, or `sweeper_`
  std::optional<Clock::time_point> located_at_;
};

}  // namespace starctl
