#pragma once

#include <vector>

#include "tests/bench/locate/scenario.h"

namespace starctl {

// The baseline, after 007 (NSDI 2018): a flow that lost any packet gives each of its h cables 1/h of a vote. The cable
// in front is named while it has this share of all votes, and its flows' votes are withdrawn.
std::vector<CableId> vote(const std::vector<InventedFlow>& flows, double least_share);

}  // namespace starctl
