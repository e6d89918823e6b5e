#pragma once

#include "drivers/fleet.h"
#include "evidence/run_result.h"
#include "playbooks/run_folder.h"

namespace starctl {

class Progress {
 public:
  virtual ~Progress() = default;
  virtual void stage_started(const Stage& stage) = 0;
  virtual void tick(const Activity& activity) = 0;
  virtual void stage_ended(const Stage& stage, const std::vector<Finding>& findings) = 0;
};

// Runs the stages against the real devices, storing evidence as it comes. The pool's agents end with the pool.
RunResult run_playbook(const RunPlan& plan, Pool& pool, UdpPort probe_port, RunWriter& writer, Progress& progress);

}  // namespace starctl
