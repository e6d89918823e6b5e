#pragma once

#include "isolate/examiner.h"
#include "playbooks/isolation/outage_watch.h"
#include "playbooks/runner.h"
#include "playbooks/watch/lookout.h"

namespace starctl {

// The plan of a sweep of the whole cluster, to be judged as a diagnosis.
Result<RunPlan> sweep_plan(Manifest manifest, Inventory inventory, Profiles profiles);

// Reads the part's plane and the scheduler. The session forgets what it knew.
Result<LiveState> look_around(Session& session, const Part& part);

// A whole sweep on new flows. Its culprits are the cables and switches.
Symptoms sweep_for_symptoms(Lookout& lookout, const TelemetrySample& sample);

// On the flows of that sweep. It must not outlive them.
OutageWatch prepare_outage_watch(Lookout& lookout, const Part& part);

// Unless there is an outage it takes the whole time, even with nothing to probe, since routes need that long to move.
std::optional<std::string> watch_for(Millis time, OutageWatch* watch, Fleet& fleet);

// Reads and probes a live cluster anew for each question.
class ClusterExaminer : public Examiner {
 public:
  ClusterExaminer(Session& session, RunOptions options, Progress& progress)
      : session_(session), inventory_(session.plan.inventory), options_(std::move(options)), progress_(progress) {}

  Result<LiveState> look(const Part& part) override;
  Symptoms probe_before(const Part& part) override;
  std::optional<std::string> watch_for_outage(Millis time) override;
  Symptoms probe_after(const Part& part) override;
  Symptoms test(const Part& part) override;

 private:
  // Its agents stay from the probes before a change to those after it.
  struct Probing {
    explicit Probing(RunPlan around) : plan(std::move(around)) {}

    RunPlan plan;
    std::optional<Lookout> lookout;
    std::optional<OutageWatch> watch;
  };

  Result<RunPlan> trial_plan(const Part& part, const std::vector<std::string>& skipped) const;
  Symptoms sweep_with_progress();
  void await_links(const Part& part);

  Session& session_;
  const Inventory& inventory_;
  RunOptions options_;
  Progress& progress_;
  std::unique_ptr<Probing> probing_;
};

}  // namespace starctl
