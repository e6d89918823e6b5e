#pragma once

#include "diagnose/assessment.h"
#include "probes/prober.h"

namespace starctl {

// Finds out within a second whether taking a part out has cut two leaves off from each other.
//
// Before the change it picks a few flows that work, between each two leaves that the change may affect. After the
// change it sends short bursts on them. It needs no login and no trace then, so a burst takes about a tenth of a
// second. Two leaves are cut off when none of their flows has delivered a packet for longer than routes should take to
// move.
class OutageWatch {
 public:
  // `facts` must grow with what the prober records.
  OutageWatch(const SweepGround& ground, const ClusterFacts& facts, const Routes& routes, Prober& prober,
              const Part& part);

  // Probes for that long, or longer while two leaves are silent. Returns the outage in words as soon as there is one.
  std::optional<std::string> run(Millis time, Millis time_to_reroute = Millis(700));

 private:
  struct LeafPair {
    DeviceId from{};
    DeviceId to{};
    std::vector<FlowId> flows{};
  };

  // The flows on which a packet arrived; nothing if interrupted.
  std::optional<std::set<FlowId>> send_burst();

  const Inventory& inventory_;
  const ClusterFacts& facts_;
  Prober& prober_;
  std::vector<LeafPair> pairs_;
};

// Traces more flows between the leaves whose known flows all cross the part. One that goes another way keeps working
// while routes move, so that a slow fabric is not taken for an outage.
void trace_detours(const SweepGround& ground, const ClusterFacts& facts, Prober& prober, const Part& part);

}  // namespace starctl
