#pragma once

#include "checks/check.h"
#include "evidence/fabric_facts.h"

namespace starctl {

// The results of probing every cable, with the faults located.
struct SweepView : Cluster {
  static constexpr Needs kNeeds = Needs::sweep;

  const FabricFacts& fabric;
};

// The probes between chosen ports are in `facts.sweep`.
struct PingView : Cluster {
  static constexpr Needs kNeeds = Needs::ping;

  Ratio max_loss{};
};

}  // namespace starctl
