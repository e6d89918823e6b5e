#pragma once

#include <map>
#include <set>
#include <vector>

#include "probes/demand.h"

namespace starctl {

// Matches one round's demands with the flows that have been traced.
class RoundPlan {
 public:
  // `used` are the flows that earlier rounds sent on.
  RoundPlan(const Inventory& inventory, const SweepEvidence& sweep, const Routes& routes,
            const std::vector<LocatedFault>& faults, const std::set<FlowId>& used);

  std::vector<FlowId> flows_for(const Demand& demand) const;

  // Packets of each size, for each flow to send on.
  std::map<FlowId, PacketCount> allot(const std::vector<Demand>& demands) const;

 private:
  std::set<FlowId> choose(const std::vector<Demand>& demands) const;

  const Inventory& inventory_;
  const SweepEvidence& sweep_;
  const Routes& routes_;
  const std::set<FlowId>& used_;
  std::map<PortId, std::vector<FlowId>> surely_across_;
  std::map<PortId, std::vector<FlowId>> perhaps_ending_at_;  // flows that did not arrive, and may have died there
  std::set<FlowId> across_faults_;
};

}  // namespace starctl
