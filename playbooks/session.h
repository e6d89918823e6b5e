#pragma once

#include "isolate/live_state.h"
#include "playbooks/run_plan.h"

namespace starctl {

// Logins to a cluster that outlast one measurement, and what they have told. Nothing is stored.
class Session {
 public:
  using Tick = std::function<void(const Activity&)>;

  Session(const RunPlan& run_plan, PoolOptions options, NodeNames node_names, Tick tick = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Forgets all that was read, and reads these again. Agents that run are kept.
  bool start_afresh(const std::vector<DeviceId>& hosts, const std::vector<DeviceId>& switches);

  // With the jobs on these hosts. A host is drained by this machine's Slurm where the inventory names no
  // scheduler.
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
