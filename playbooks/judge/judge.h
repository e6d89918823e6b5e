#pragma once

#include <optional>

#include "diagnose/culprits.h"
#include "playbooks/run_plan.h"
#include "reports/model/run_result.h"

namespace starctl {

// Judges a playbook's stages in order. It is pure: a live run and its replay get the same findings from it.
class Judge {
 public:
  Judge(const RunPlan& plan, const ClusterFacts& facts);

  // The hosts that no stage so far has left out.
  const std::vector<DeviceId>& hosts() const { return hosts_; }

  // Those that gave a login. A host with a port down is just the one whose cables must be read.
  std::vector<DeviceId> connected_hosts() const;

  // What the stage's checks, and its probes, start from.
  Cluster cluster_for(const Stage& stage) const;
  // Returns the stage's own findings, and keeps none: they are most of a large run's memory.
  std::vector<Finding> judge(const Stage& stage);
  RunResult conclude(std::vector<Finding> findings);

 private:
  void prepare_link_stage(const Stage& stage, std::optional<FabricView>& view, Cluster& cluster);
  void prepare_load_stage(const Stage& stage, TransferGrades& grades, Cluster& cluster, std::vector<Finding>& findings);
  void explain_gaps(std::vector<Finding>& findings) const;
  void leave_out_blocked(const std::vector<Finding>& findings, bool stages_follow);

  const RunPlan& plan_;
  const ClusterFacts& facts_;
  std::vector<DeviceId> hosts_;
  std::optional<FabricFacts> fabric_;
  std::vector<Accusation> flapped_;
  RunResult result_;
};

RunResult judge_run(const RunPlan& plan, const ClusterFacts& facts);
// A stored run may also be a diagnosis that contacted nothing.
Result<RunResult> judge_stored(const RunPlan& plan, const ClusterFacts& facts);

}  // namespace starctl
