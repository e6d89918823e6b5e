#pragma once

#include "diagnose/address_book.h"
#include "diagnose/sweep_scope.h"
#include "probes/prober.h"

namespace starctl {

// Finds paths by asking each switch for a flow's next hop. The answer can be wrong: the switch may also hash fields
// such as the queue pair, or its ASIC may hash differently. So answers are used only after they have matched traces.
class LookupTracer {
 public:
  using Entries = std::vector<std::optional<PortId>>;  // the ingress port at each switch on a flow's path

  LookupTracer(const SweepScope& sweep_scope, const ClusterFacts& facts, Prober& prober)
      : sweep_scope_(sweep_scope), facts_(facts), prober_(prober) {}

  // Returns nothing if interrupted.
  std::optional<std::map<FlowId, Entries>> follow(const std::vector<FlowId>& flows);
  // Checks the answers against the flows' traces, and removes the answers that a trace contradicts.
  void compare_with_traces(std::map<FlowId, Entries>& answers);

  bool is_trusted() const;
  bool is_useless() const { return is_useless_; }
  void distrust() { is_useless_ = true; }

 private:
  struct Score {
    std::size_t compared = 0;
    std::size_t wrong = 0;

    bool is_bad() const { return wrong >= 2 && 10 * wrong > compared; }
  };

  std::size_t choices_at(DeviceId device, const TracedFlow& flow, bool tells_ports) const;

  const SweepScope& sweep_scope_;
  const ClusterFacts& facts_;
  Prober& prober_;
  std::map<DeviceId, Score> scores_;
  Score all_;
  double bits_predicted_ = 0;
  bool is_useless_ = false;
};

}  // namespace starctl
