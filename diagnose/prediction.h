#pragma once

#include "diagnose/delays.h"
#include "diagnose/locator.h"

namespace starctl {

// The highest confidence in a suspect whose predictions have not held. The rest is kept for unknown causes.
constexpr double kMostWhileUntested = 0.8;

// `across` are the observations that cross the suspect.
void test_prediction(const Inventory& inventory, const std::vector<Observation>& observations,
                     const std::vector<Touch>& across, Proof proof, Located& located);

void limit_confidence(double most, LocatedFault& fault);
// Adds a part that would explain the same loss, and limits the suspect's confidence to kMostWhileUntested.
void admit_alternative(const Part& part, LocatedFault& fault);

}  // namespace starctl
