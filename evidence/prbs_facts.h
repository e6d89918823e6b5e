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
  std::optional<Error> not_restored{};  // why the port did not return to service after the test
};

struct PrbsEvidence {
  std::map<CableId, BerPlan> plans{};
  std::map<PortId, PrbsEnd> ends{};
  std::map<DeviceId, Error> refusals{};  // why a safety check refused the test
};

// How many bits must pass without an error to prove a bit error rate below `target`.
double bits_needed(Ber target, Ratio confidence);

// The upper bound of the bit error rate, at that confidence, given so many errors in so many bits. Errors are assumed
// to be independent.
Ber upper_bound(std::uint64_t errors, double bits, Ratio confidence);

// Two significant figures, rounded up.
std::string bound_text(Ber bound);

}  // namespace starctl
