#pragma once

#include <string_view>
#include <vector>

#include "evidence/fabric_facts.h"

// The second baseline: a greedy search for the maximum likelihood, on the same probe records that starctl gets.
//
// The hypotheses are each cable, each direction of a cable, and each switch. Under one, the packets that cross the part
// are lost at one rate and all others at another, both binomially and both fitted. The hypothesis that gains the most
// log-likelihood over one rate for all is named. Its rows are then set aside as explained, and the search goes on.
// A switch is passed over where a few of its cables account for its losses.
// It reads no round-trip times, and does not know that paths can differ from the plan.
namespace starctl {

struct LikelyPart {
  Part part;
  double gain = 0;  // in log-likelihood
};

// The parts in the order found. The search stops when no hypothesis reaches the given gain.
std::vector<LikelyPart> search_likelihood(const Inventory& inventory, std::string_view records, double least_gain);

// What the search would have named with a higher threshold.
std::vector<Part> parts_named(const std::vector<LikelyPart>& steps, double least_gain);

}  // namespace starctl
