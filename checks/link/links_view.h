#pragma once

#include <span>

#include "checks/check.h"
#include "checks/link/link_report.h"
#include "evidence/fabric_view.h"

namespace starctl {

// Which port is connected to which, compared with the plan.
struct CablingView : Cluster {
  static constexpr Needs kNeeds = Needs::cabling;

  const FabricView& fabric;
};

// The state, counters and optics of both ends of every cable.
struct LinksView : Cluster {
  static constexpr Needs kNeeds = Needs::links;

  const FabricView& fabric;
  LinkLimits limits{};
  std::span<const GradedCable> grades{};  // of the bit error test, where one was planned
};

}  // namespace starctl
