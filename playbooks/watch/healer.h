#pragma once

#include "isolate/isolator.h"
#include "playbooks/isolation/cluster_examiner.h"
#include "playbooks/watch/lookout.h"
#include "playbooks/watch/telemetry.h"

namespace starctl {

// Isolates what a watch has found, through the same guards and journal as `isolate`.
//
// An Ethernet trunk that the patrol has only just located goes the quick way. The patrol's repeated probes are then the
// proof that its loss reproduces, the rest of the fabric is taken from the last sample, and only its two switches are
// read again, over shells that are already open. Everything else gets a full look and a sweep of its own.
class Healer : private Examiner {
 public:
  Healer(Lookout& lookout, const RunOptions& options, bool applies, Millis oldest_sample);

  // `culprits` are all that the watch knows of.
  ChangeReport heal(const IsolationRequest& request, std::vector<Culprit> culprits, const TelemetrySample& sample);
  ChangeReport isolate_again(const std::string& target, const TelemetrySample& sample);

 private:
  ChangeReport change(const std::string& target, const TelemetrySample& sample,
                      const std::function<Result<ChangeReport>(Isolator&)>& work);

  Result<LiveState> look(const Part& part) override;
  Symptoms probe_before(const Part& part) override;
  std::optional<std::string> watch_for_outage(Millis time) override;
  Symptoms probe_after(const Part& part) override;
  Symptoms test(const Part& part) override;

  Lookout& lookout_;
  const Inventory& plan_;
  std::string state_folder_;
  NodeNames node_names_;
  bool applies_;
  Millis oldest_sample_;

  // Of the change in progress.
  const TelemetrySample* sample_ = nullptr;
  std::vector<Culprit> culprits_;
  std::optional<Routes> routes_;  // the patrol's, where it goes the quick way
  std::optional<OutageWatch> watch_;
};

}  // namespace starctl
