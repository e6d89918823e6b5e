#pragma once

#include "isolate/examiner.h"
#include "playbooks/runner.h"
#include "playbooks/service/session.h"

namespace starctl {

// The plan of a sweep of the whole cluster, to be judged as a diagnosis.
Result<RunPlan> sweep_plan(Manifest manifest, Inventory inventory, Profiles profiles);

// Of a verdict, the cables and switches.
Symptoms symptoms_in(const RunResult& result);

// Reads and probes a live cluster anew for each question.
class ClusterExaminer : public Examiner {
 public:
  ClusterExaminer(Session& session, RunOptions options, Progress& progress)
      : session_(session), inventory_(session.plan.inventory), options_(std::move(options)), progress_(progress) {}

  Result<LiveState> look(const Part& part) override;
  Symptoms probe(const Part& part) override;
  Symptoms test(const Part& part) override;

 private:
  Result<RunResult> run_trial(const Part& part, const std::vector<std::string>& skipped);
  void await_links(const Part& part);

  Session& session_;
  const Inventory& inventory_;
  RunOptions options_;
  Progress& progress_;
};

}  // namespace starctl
