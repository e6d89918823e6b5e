#pragma once

#include "diagnose/assessment.h"
#include "probes/prober.h"

namespace starctl {

// Detects within a second whether isolating a part has disconnected two leaves from each other. Before the change it
// picks a few working flows between each pair of leaves that may be affected. After the change it sends short bursts on
// them, which need no login or trace and take about 0.1 s. Two leaves are disconnected if none of their flows delivers
// a packet for longer than routes should take to converge.
class OutageWatch {
 public:
  // `facts` must be the object that receives the prober's records, because each burst's counts are read from it.
  OutageWatch(const SweepScope& sweep_scope, const ClusterFacts& facts, const Routes& routes, Prober& prober,
              const Part& part);

  // Probes for `time`, or longer while two leaves are silent. Describes an outage as soon as it finds one.
  std::optional<std::string> run(Millis time, Millis time_to_reroute = Millis(700));

 private:
  struct LeafPair {
    DeviceId from{};
    DeviceId to{};
    std::vector<FlowId> flows{};
  };

  // Returns the flows on which a packet arrived, or nothing if interrupted.
  std::optional<std::set<FlowId>> send_burst();

  const Inventory& inventory_;
  const ClusterFacts& facts_;
  Prober& prober_;
  std::vector<LeafPair> pairs_;
};

// Traces more flows between leaves whose known flows all cross the part. A flow on another path keeps working while
// routes converge, so slow convergence is not mistaken for an outage.
void trace_detours(const SweepScope& sweep_scope, const ClusterFacts& facts, Prober& prober, const Part& part);

}  // namespace starctl
