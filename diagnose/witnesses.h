#pragma once

#include <vector>

#include "diagnose/delays.h"
#include "diagnose/locator.h"

namespace starctl {

// The loss that the observations locate, with the evidence for each fault.
struct LossEvidence {
  std::vector<LocatedFault> faults;
  Ratio background;
  std::size_t freaks = 0;
};

// `lateness` is by observation, or empty. It is given only where round trips were taken with the same packets.
LossEvidence gather_evidence(const Inventory& inventory, const std::vector<Observation>& observations,
                             Location location, const std::vector<Lateness>& lateness, Ratio max_loss, Proof proof);

}  // namespace starctl
