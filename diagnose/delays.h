#pragma once

#include <vector>

#include "diagnose/loss_model.h"

namespace starctl {

// What convicts a part: in a live sweep, that the fault shows again when it is probed again.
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

// Round trips that are late beside others of their size and length, located as loss is.
DelayEvidence find_delays(const Inventory& inventory, const std::vector<RoundTrip>& trips, Proof proof);

}  // namespace starctl
