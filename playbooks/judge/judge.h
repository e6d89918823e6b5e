#pragma once

#include "diagnose/culprits.h"
#include "evidence/fabric_view.h"
#include "playbooks/judge/plan.h"

namespace starctl {

// What earlier stages leave for the diagnosis at the end of a run.
struct DiagnosisInput {
  std::optional<FabricFacts> fabric{};
  std::vector<SuspectedPart> flapped{};
};

// What a stage's `assess` reads and fills in. It is made anew for each stage.
struct Assessment {
  const RunPlan& plan;
  const Stage& stage;
  Cluster cluster;
  RunResult& result;
  DiagnosisInput& diagnosis;
  std::vector<Finding>& findings;
  std::optional<FabricView> fabric{};  // keeps alive what a view refers to
};

// Judges a playbook's stages in order. It is pure: a live run and its replay get the same findings from it.
class Judge {
 public:
  Judge(const RunPlan& plan, const ClusterFacts& facts);

  // The hosts that no stage so far has left out.
  const std::vector<DeviceId>& hosts() const { return hosts_; }
  // What the stage's checks, and its probes, start from.
  Cluster cluster_for(const Stage& stage) const;
  // Returns the stage's own findings, and keeps none: they are most of a large run's memory.
  std::vector<Finding> judge(const Stage& stage);
  RunResult conclude(std::vector<Finding> findings);

 private:
  void explain_gaps(std::vector<Finding>& findings) const;
  void leave_out_blocked(const std::vector<Finding>& findings, bool stages_follow);
  Overall overall_with_run_checks();

  const RunPlan& plan_;
  const ClusterFacts& facts_;
  std::vector<DeviceId> hosts_;
  DiagnosisInput diagnosis_;
  RunResult result_;
};

RunResult judge_run(const RunPlan& plan, const ClusterFacts& facts);
// Judges a diagnosis that contacted nothing: of logs, of recorded probes, or of both.
Result<RunResult> judge_offline(const RunPlan& plan, const ClusterFacts& facts);
// A stored run may also be a diagnosis that contacted nothing.
Result<RunResult> judge_stored(const RunPlan& plan, const ClusterFacts& facts);

}  // namespace starctl
