#pragma once

#include "isolate/isolation_tester.h"
#include "playbooks/isolation/outage_watch.h"
#include "playbooks/watch/probe_session.h"

namespace starctl {

// Plans a sweep of the whole cluster, which is judged as a diagnosis.
Result<RunPlan> sweep_plan(Manifest manifest, Inventory inventory, Profiles profiles);

// Reads the part's plane and the scheduler. This discards the session's earlier facts.
Result<LiveState> read_live_state(Session& session, const Part& part);

// Runs a full sweep on new flows. Only cables and switches are kept as culprits.
Symptoms sweep_for_symptoms(ProbeSession& probes, const TelemetrySample& sample);

// The result uses the flows of the last sweep, so destroy it before the next sweep.
OutageWatch prepare_outage_watch(ProbeSession& probes, const Part& part);

// Waits for `time`, or returns an outage at once. It waits even with nothing to probe, so that routes can converge.
std::optional<std::string> watch_for(Millis time, std::optional<OutageWatch>& watch, Fleet& fleet);

// Takes each measurement for `isolate` and `restore` by reading and probing the live cluster.
class ClusterTester : public IsolationTester {
 public:
  ClusterTester(Session& session, RunOptions options, Progress& progress)
      : session_(session), inventory_(session.plan.inventory), options_(std::move(options)), progress_(progress) {}

  Result<LiveState> read_state(const Part& part) override { return read_live_state(session_, part); }
  Symptoms probe_before(const Part& part) override;
  std::optional<std::string> watch_for_outage(Millis time) override { return watch_for(time, watch_, session_.fleet); }
  Symptoms probe_after(const Part& part) override;
  Symptoms test(const Part& part) override;

 private:
  Result<RunPlan> trial_plan(const Part& part, const std::vector<std::string>& skipped) const;
  Symptoms sweep_with_progress();
  void await_links(const Part& part);

  Session& session_;
  const Inventory& inventory_;
  RunOptions options_;
  Progress& progress_;
  // These last from the probes before a change to the probes after it. Each refers to the one above it.
  std::optional<RunPlan> probe_plan_;
  std::optional<ProbeSession> probes_;
  std::optional<OutageWatch> watch_;
};

}  // namespace starctl
