#pragma once

#include <cstdint>
#include <span>

#include "core/protocol/load_messages.h"

namespace starctl {

// Generates each rank's input and verifies each collective's output. A value is a hash of its index (0 to 127) plus a
// number for its rank (1 to 127). Floating-point sums of such small whole numbers are exact in any order.

inline std::uint32_t part_of_place(std::size_t place) {
  return (static_cast<std::uint32_t>(place) * 0x9E3779B1U) >> 25U;
}
inline std::uint32_t part_of_rank(Rank rank) { return 1 + rank % 127; }

inline void fill_input(std::span<float> input, Rank rank) {
  for (std::size_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(part_of_place(i) + part_of_rank(rank));
}

// Counts the output values that are wrong. For a reduce-scatter, only the rank's own share of the output is checked.
inline std::uint64_t count_wrong(std::span<const float> output, Collective collective, Rank rank, Rank ranks) {
  const std::size_t share = output.size() / ranks;
  const bool is_sum = collective == Collective::all_reduce || collective == Collective::reduce_scatter;
  std::uint32_t of_all_ranks = 0;
  for (Rank each = 0; each < ranks; ++each) of_all_ranks += part_of_rank(each);
  std::uint64_t wrong = 0;
  for (Rank owner = 0; owner < ranks; ++owner) {
    if (collective == Collective::reduce_scatter && owner != rank) continue;
    const std::size_t first = (collective == Collective::all_to_all ? rank : owner) * share;
    const Rank source = collective == Collective::send_receive ? (rank + ranks - 1) % ranks : owner;
    const std::uint32_t added = is_sum ? of_all_ranks : part_of_rank(source);
    const std::uint32_t times = is_sum ? ranks : 1;
    const float* values = &output[owner * share];
    for (std::size_t i = 0; i < share; ++i)
      wrong += values[i] != static_cast<float>(times * part_of_place(first + i) + added) ? 1 : 0;
  }
  return wrong;
}

}  // namespace starctl
