#pragma once

#include <cstdint>
#include <vector>

#include "agent/load/host_rank.h"

namespace starctl::agent {

// In a running collective all ranks wait equally for the slowest, so their timings do not say which one it is. The
// delay matrix times each exchange by itself, after a barrier, so that each wait is caused by exactly one peer.

// One exchange for each distance around the ring. With many ranks, only the powers of two are used.
std::vector<CollectivePlan> matrix_plans(const RankInfo& rank_info, std::uint64_t bytes);
std::vector<DelayCell> time_cells(RailRank& rank, const RankInfo& rank_info, const std::vector<CollectivePlan>& plans);
// Times the same computation on every rank, and then each rank's wait for the others.
void time_arrival(RailRank& rank, std::uint32_t passes, RankReport& report);

}  // namespace starctl::agent
