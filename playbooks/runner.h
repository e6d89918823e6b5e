#pragma once

#include "devices/fleet/fleet.h"
#include "playbooks/run_directory.h"
#include "playbooks/stages/collection.h"
#include "reports/model/run_result.h"

namespace starctl {

class Progress {  // receives progress and messages from a workflow, for the command line to show
 public:
  virtual ~Progress() = default;
  virtual void stage_started(const Stage& /*stage*/) {}
  virtual void tick(const Activity& /*activity*/) {}
  virtual void announce(const std::string& news) = 0;
  virtual void warn(const Error& error) { announce(error.message); }
  virtual void stage_ended(const Stage& /*stage*/, const std::vector<Finding>& /*findings*/) {}
};

struct CompletedRun {
  RunResult result;
  ClusterFacts facts;
};

// Runs the stages on the devices, and stores evidence as it arrives. The agents run until the pool is destroyed.
CompletedRun run_playbook(const RunPlan& plan, Pool& pool, const RunOptions& options, RunWriter& writer,
                          Progress& progress);

}  // namespace starctl
