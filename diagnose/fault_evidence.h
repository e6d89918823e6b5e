#pragma once

#include <vector>

#include "diagnose/delays.h"
#include "diagnose/locator.h"

namespace starctl {

// The located faults, each with the packet counts that support it.
struct LossEvidence {
  std::vector<LocatedFault> faults;
  Ratio background;
  std::size_t outliers = 0;
};

// `lateness` has an entry for each observation. It is empty unless the same packets were counted and timed.
LossEvidence gather_evidence(const Inventory& inventory, const std::vector<Observation>& observations,
                             Location location, const std::vector<Lateness>& lateness, Ratio max_loss, Proof proof);

}  // namespace starctl
