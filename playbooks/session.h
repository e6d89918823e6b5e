#pragma once

#include "isolate/live_state.h"
#include "playbooks/run_plan.h"

namespace starctl {

// Keeps logins to a cluster open across measurements, with the facts read so far. It writes nothing to disk.
class Session {
 public:
  using Tick = std::function<void(const Activity&)>;

  Session(const RunPlan& run_plan, PoolOptions options, NodeNames node_names, Tick tick = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Discards all facts, and reads these devices again. Running agents are kept. Returns false if interrupted.
  bool reread_devices(const std::vector<DeviceId>& hosts, const std::vector<DeviceId>& switches);

  // Adds the scheduler's state of these hosts, and their jobs, to `live`. If the inventory names no scheduler and one
  // `is_needed`, it tries Slurm on this machine.
  void add_scheduler(const std::vector<DeviceId>& hosts, bool is_needed, LiveState& live);

  const RunPlan& plan;
  ClusterFacts facts;
  std::function<void(const Record&)> on_record;

 private:
  NodeNames node_names_;
  Pool pool_;

 public:
  Fleet fleet;
};

}  // namespace starctl
