#pragma once

#include <map>
#include <set>
#include <vector>

#include "probes/demand.h"

namespace starctl {

// Chooses which traced flows to send on in one round, and how many packets, to meet the demands (demand.h).
class RoundPlan {
 public:
  // `used` are the flows that earlier rounds sent on.
  RoundPlan(const Inventory& inventory, const ClusterFacts& facts, const Routes& routes, const FabricFacts& fabric,
            const std::set<FlowId>& used);

  // The flows that can meet the demand, except those whose hosts had a problem, such as being too busy to count.
  std::vector<FlowId> healthy_flows_for(const Demand& demand) const;

  // Returns how many packets of each size to send on each flow.
  std::map<FlowId, PacketCount> allot(const std::vector<Demand>& demands) const;

 private:
  using FlowsByPort = std::map<PortId, std::vector<FlowId>>;

  std::vector<FlowId> any_flows_for(const Demand& demand) const;
  std::vector<FlowId> new_flows_in(const FlowsByPort& among, const Demand& demand) const;
  std::vector<FlowId> flows_for(const Demand& demand) const;
  void allot_to_bundles(const std::vector<Demand>& demands, std::map<FlowId, PacketCount>& packets) const;
  std::set<FlowId> choose(std::vector<Demand> demands) const;

  const Inventory& inventory_;
  const SweepEvidence& sweep_;
  const Routes& routes_;
  std::set<FlowId> unusable_;  // flows that moved, have no route, or whose host was lost
  const std::set<FlowId>& used_;
  FlowsByPort surely_across_;      // by receiving port: the flows known to cross it
  FlowsByPort perhaps_ending_at_;  // flows that did not arrive, and may have died there
  std::map<PortId, std::vector<std::pair<FlowId, float>>> perhaps_across_;  // for bundle members, with the probability
  std::set<FlowId> across_faults_;
  std::set<FlowId> through_queues_;  // flows that cross a full queue
};

}  // namespace starctl
