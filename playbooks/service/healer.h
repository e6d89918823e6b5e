#pragma once

#include "isolate/isolator.h"
#include "playbooks/service/cluster_examiner.h"
#include "playbooks/service/lookout.h"
#include "playbooks/service/telemetry.h"

namespace starctl {

// Isolates what a watch has found, through the same guards and journal as `isolate`. For an Ethernet trunk it starts
// from the last sample and reads only the two switches again, over shells that are already open.
class Healer : private ClusterExaminer {
 public:
  Healer(Lookout& lookout, const RunOptions& options, Progress& progress, bool applies, Millis oldest_sample);

  ChangeReport heal(const IsolationRequest& request, const TelemetrySample& sample);

 private:
  Result<LiveState> look(const Part& part) override;
  Symptoms probe(const Part& part) override;

  Lookout& lookout_;
  const Inventory& plan_;
  std::string state_folder_;
  bool applies_;
  Millis oldest_sample_;
  const TelemetrySample* sample_ = nullptr;
};

}  // namespace starctl
