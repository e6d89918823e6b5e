#pragma once

#include <map>
#include <random>

#include "diagnose/assessment.h"
#include "probes/prober.h"

namespace starctl {

// A few traced flows cover every cable, but finding a missing route, or a fault that drops only some flows, takes far
// more flows. The survey sends short untraced flows between all pairs of ports. In a large fabric it samples the pairs
// and also reads the routing tables. Only the flows that fail are traced.
class ReachSurvey {
 public:
  ReachSurvey(const SweepScope& sweep_scope, const ClusterFacts& facts, Prober& prober, std::mt19937& random)
      : sweep_scope_(sweep_scope),
        inventory_(sweep_scope.inventory()),
        facts_(facts),
        prober_(prober),
        random_(random) {}

  // The first call also reads the routing tables. Returns false if interrupted.
  bool run(const std::vector<PortId>& ports, const std::vector<DeviceId>& switches);

  // Returns some failed flows for the sweep to trace and count: those that no known fault explains, and those that can
  // test a suspect.
  std::vector<Prober::Flow> take_failures(const FabricFacts& fabric);

  std::size_t times_run() const { return times_run_; }
  SweepSummary summary(const FabricFacts& fabric) const;

 private:
  using Group = std::vector<PortId>;                                // ports that should all reach each other
  using Groups = std::map<std::pair<PlaneId, std::string>, Group>;  // by plane, and by rail if its rails are separate

  Groups groups_of(const std::vector<PortId>& ports) const;
  void add_flow(PortId from, PortId to, std::vector<Prober::Flow>& flows) const;
  void add_pairs(Group group, std::vector<Prober::Flow>& flows);
  void aim_at_gaps(const Group& group, std::vector<Prober::Flow>& flows);
  bool may_be_explained(const Prober::Failure& failure, const FabricFacts& fabric, bool only_confirmed) const;

  const SweepScope& sweep_scope_;
  const Inventory& inventory_;
  const ClusterFacts& facts_;
  Prober& prober_;
  std::mt19937& random_;
  std::vector<Prober::Failure> failures_;
  SweepSummary summary_;
  std::size_t times_run_ = 0;
};

}  // namespace starctl
