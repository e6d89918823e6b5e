#pragma once

#include <cstdint>
#include <vector>

#include "agent/load/host_rank.h"

namespace starctl::agent {

// In a running collective every rank waits alike behind the slowest. So the steps are also timed one by one, each
// after a barrier, where a wait belongs to one peer alone.

// One exchange for each distance round the ring: all of them among few ranks, and the powers of two among many.
std::vector<CollectivePlan> matrix_plans(const Seat& seat, std::uint64_t bytes);
std::vector<DelayCell> time_cells(RailRank& rank, const Seat& seat, const std::vector<CollectivePlan>& plans);
// Times the same work on every rank, and then the wait for the others.
void time_arrival(RailRank& rank, std::uint32_t passes, RankReport& report);

}  // namespace starctl::agent
