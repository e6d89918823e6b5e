#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/protocol/load_messages.h"

namespace starctl {

// The steps of each collective for one rank. Offsets and counts are in floats, within one buffer that contains the
// input, the output and scratch space, each `count` long.

struct Piece {
  Rank peer = 0;
  std::size_t at = 0;     // the offset in the buffer
  std::size_t count = 0;  // 0 for none
};

// What arrives is added to `operand`, and the sum goes to `result`.
struct Reduction {
  std::size_t operand = 0;
  std::size_t result = 0;
};

// A step starts to send when all earlier steps have finished receiving.
struct Step {
  Piece send{};
  Piece receive{};
  std::optional<Reduction> reduction{};
  bool forwards = false;         // it sends what the previous step receives, and may start when the first bytes arrive
  bool overwrites_sent = false;  // the sum replaces the data being sent, so it must wait for the send
};

struct LocalCopy {
  std::size_t from = 0;
  std::size_t to = 0;
  std::size_t count = 0;
};

// A copy from the input buffer of another rail of the same host.
struct RailCopy {
  std::size_t rail = 0;
  LocalCopy copy{};
};

struct CollectivePlan {
  Collective collective = Collective::all_reduce;
  std::size_t count = 0;
  LocalCopy copy{};  // before the first step
  std::vector<Step> steps{};
  std::vector<RailCopy> exchange{};  // before the first step too
  Rank rails = 1;                    // if there is a rank on each rail, its number is host * rails + rail
};

// How many floats fit in `bytes`, rounded down so that every rank has an equal share. A share is at least one float.
std::size_t floats_for(std::uint64_t bytes, Rank ranks);
CollectivePlan plan_collective(Collective collective, Algorithm algorithm, Rank rank, Rank ranks, std::size_t count);
// An all-to-all among every rail of every host. `direct` sends to each over the fabric. `rail_aware` first gathers on
// each rail what the host has for that rail, and so sends only along it.
// The peer on `host` that is `k` rails further on is numbered k * hosts + host.
CollectivePlan plan_all_to_all(Algorithm algorithm, Rank host, Rank hosts, Rank rail, Rank rails, std::size_t count);

// nccl-tests' factor from algorithm bandwidth to bus bandwidth.
double bus_factor(Collective collective, Rank ranks);

}  // namespace starctl
