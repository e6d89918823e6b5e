#pragma once

#include "diagnose/delays.h"
#include "diagnose/locator.h"

namespace starctl {

// The model lacks some causes, and its best fit to one of those is an innocent part. So a suspect is held to what it
// predicts: flows across it lose packets whatever else they cross, new flows do so too, and flows beside it do not.
// Until that is seen, "none of these" keeps a fifth of the probability.
constexpr double kMostWhileUntested = 0.8;

// `witnesses` are the observations that cross the suspect. Recorded probes cannot try new flows, and are held to the
// rest.
void test_prediction(const Inventory& inventory, const std::vector<Observation>& observations,
                     const std::vector<Touch>& witnesses, Proof proof, Located& located);

void limit_confidence(double most, LocatedFault& fault);
// Adds a part that would explain the same loss, and limits the suspect's confidence to kMostWhileUntested.
void admit_alternative(const Part& part, LocatedFault& fault);

}  // namespace starctl
