#pragma once

#include <vector>

#include "diagnose/delays.h"
#include "diagnose/locator.h"

namespace starctl {

// Returns the located faults, each with the packet counts that support it.
// `lateness` has an entry for each observation. It is empty unless the same packets were counted and timed.
std::vector<LocatedFault> gather_evidence(const Inventory& inventory, const std::vector<Observation>& observations,
                                          std::vector<Located> found, const std::vector<Lateness>& lateness,
                                          Ratio max_loss, Proof proof);

// The highest confidence until a suspect passes test_prediction (fault_evidence.cpp). 20% is left for unknown causes.
constexpr double kMostWhileUntested = 0.8;

void limit_confidence(double most, LocatedFault& fault);
// Adds a part that would explain the same loss, and limits the suspect's confidence to kMostWhileUntested.
void admit_alternative(const Part& part, LocatedFault& fault);

}  // namespace starctl
