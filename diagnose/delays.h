#pragma once

#include <vector>

#include "diagnose/loss_model.h"

namespace starctl {

// What confirms a fault. In a live sweep it must be `repeated` in a later round. Recorded probes cannot be repeated.
enum class Proof : std::uint8_t { repeated, recorded };

enum class Lateness : std::uint8_t { unknown, usual, late };

struct RoundTrip {
  FlowId flow{};
  const Path* path = nullptr;
  bool large = false;
  std::uint32_t round = 0;
  std::uint32_t bytes = 0;
  float micros = 0;  // 0 where it is not known
};

struct DelayEvidence {
  std::vector<LocatedDelay> delays{};
  std::vector<Lateness> lateness{};  // by round trip
};

// Finds the round trips that are slower than others of their size and hop count, and locates them as if they were lost.
DelayEvidence find_delays(const Inventory& inventory, const std::vector<RoundTrip>& trips, Proof proof);

}  // namespace starctl
