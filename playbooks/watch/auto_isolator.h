#pragma once

#include "isolate/isolator.h"
#include "playbooks/isolation/cluster_tester.h"
#include "playbooks/watch/probe_session.h"

namespace starctl {

class AutoIsolator : private IsolationTester {  // isolates the faults that `watch --heal` finds
 public:
  AutoIsolator(ProbeSession& probes, const WatchOptions& options, Millis max_sample_age)
      : probes_(probes), plan_(probes.session.plan.inventory), options_(options), max_sample_age_(max_sample_age) {}

  // `culprits` are all the faults that the watch knows of.
  ChangeReport heal(const IsolationRequest& request, std::vector<Culprit> culprits, const TelemetrySample& sample);
  ChangeReport isolate_again(const std::string& target, const TelemetrySample& sample);

 private:
  ChangeReport change(const std::string& target, const TelemetrySample& sample,
                      const std::function<Result<ChangeReport>(Isolator&)>& work);

  Result<LiveState> read_state(const Part& part) override;
  Symptoms probe_before(const Part& part) override;
  std::optional<std::string> watch_for_outage(Millis time) override {
    return watch_for(time, watch_, probes_.session.fleet);
  }
  Symptoms probe_after(const Part& part) override;
  Symptoms test(const Part& /*part*/) override { throw std::logic_error("watch never restores a part"); }

  ProbeSession& probes_;
  const Inventory& plan_;
  const WatchOptions& options_;
  Millis max_sample_age_;

  // These belong to the change in progress.
  const TelemetrySample* sample_ = nullptr;
  std::vector<Culprit> culprits_;
  std::optional<Routes> routes_;  // the paths of the monitored flows; set only on the fast path
  std::optional<OutageWatch> watch_;
};

}  // namespace starctl
