#pragma once

#include "playbooks/runner.h"
#include "playbooks/session.h"
#include "playbooks/watch/telemetry.h"
#include "probes/patrol.h"

namespace starctl {

// Each round of probes waits for every agent, so one that is silent for this long is given up.
constexpr Millis kSilenceOfADeadHost{3000};

// The probing side of `watch` and `isolate`. It keeps the records since its paths were traced, less the counts of past
// rounds: all that a diagnosis of the present needs, and no more as time goes on.
class Lookout {
 public:
  Lookout(const RunPlan& plan, const PoolOptions& access, const RunOptions& options, bool keeps_shells,
          Session::Tick tick = {});

  // Both log in again where need be, but only to those that `may_answer`: they would wait for the timeouts of the rest.
  void trace_anew(const TelemetrySample& sample);
  void sweep_anew(const TelemetrySample& sample);

  // The sample reached it, and it has not been lost since.
  bool may_answer(DeviceId device, const TelemetrySample& sample) const;
  Patrol::Sight round();
  Patrol* patrol() { return patrol_.get(); }  // null once the facts have been used for anything else
  void drop_patrol();
  // Whether the patrol's last round, a moment ago, located a fault by probing it repeatedly.
  bool has_just_located() const;

  // Those of the last trace or sweep, until the patrol is dropped.
  const SweepGround& ground() const { return *ground_; }
  Prober& prober() const { return *prober_; }

  RunResult diagnose() const;
  // Of the records as they were when `evidence` was called.
  std::vector<Record> evidence() const;
  Outcome store(const std::vector<Record>& evidence, const Manifest& manifest, const std::string& folder) const;

  std::size_t hosts_connected() const;
  bool has_lost(DeviceId host) const { return !session.facts[host].login || session.facts[host].lost; }

  Session session;
  PacketTally packets;

 private:
  std::unique_ptr<Prober> start(const TelemetrySample& sample);

  const RunPlan& plan_;
  UdpPort probe_port_;
  bool keeps_shells_;
  std::map<DeviceId, Clock::time_point> lost_at_;
  std::vector<Record> setting_;
  std::vector<Record> counts_;
  std::unique_ptr<SweepGround> ground_;
  std::unique_ptr<Patrol> patrol_;
  std::unique_ptr<Prober> sweeper_;
  Prober* prober_ = nullptr;  // the patrol's, or the sweeper
  std::optional<Clock::time_point> located_at_;
};

}  // namespace starctl
