#pragma once

#include "devices/fleet/fleet.h"
#include "playbooks/run_folder.h"
#include "playbooks/stages/collection.h"
#include "probes/planning/traffic_plan.h"
#include "reports/model/run_result.h"

namespace starctl {

class Progress {
 public:
  virtual ~Progress() = default;
  virtual void stage_started(const Stage& stage) = 0;
  virtual void tick(const Activity& activity) = 0;
  virtual void announce(const std::string& news) = 0;
  virtual void stage_ended(const Stage& stage, const std::vector<Finding>& findings) = 0;
};

struct CompletedRun {
  RunResult result;
  ClusterFacts facts;
};

// Runs the stages against the real devices, storing evidence as it comes. The pool's agents end with the pool.
CompletedRun run_playbook(const RunPlan& plan, Pool& pool, const RunOptions& options, RunWriter& writer,
                          Progress& progress);

}  // namespace starctl
