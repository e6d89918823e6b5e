#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "evidence/record.h"

namespace starctl {

struct LaneCount {
  bool locked = false;
  std::uint64_t errors = 0;
};

struct PrbsEnd {
  Result<std::vector<LaneCount>> lanes;
  Micros counted_for{};
  std::optional<Error> not_restored{};
};

struct PrbsEvidence {
  std::map<CableId, BerPlan> plans{};
  std::map<PortId, PrbsEnd> ends{};
  std::map<DeviceId, Error> refusals{};
};

// Bits that must pass without an error to show a rate below `target`.
double bits_needed(Ber target, Ratio confidence);

// The rate that so many errors in so many bits stay below, at that confidence. Errors are taken as independent.
Ber upper_bound(std::uint64_t errors, double bits, Ratio confidence);

// To two figures, and never downwards.
std::string bound_text(Ber bound);

}  // namespace starctl
