#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "evidence/record.h"

namespace starctl {

struct LinkEnd {
  PortName name;
  std::optional<LinkPort> port{};
  std::optional<Decibels> loss{};  // optical loss towards this end
};

struct LinkRow {
  std::array<LinkEnd, 2> ends;
};

enum class Grade : std::uint8_t { excellent, good, marginal, fail };
constexpr auto enum_names(Grade /*tag*/) { return names("Excellent", "Good", "Marginal", "Fail"); }

struct GradedLane {
  std::optional<int> lane{};  // from 1; empty where the port counts its lanes together
  bool locked = true;         // false if the receiver did not lock to the pattern, or the link dropped
  std::uint64_t errors = 0;
  std::uint64_t uncorrectable = 0;
  double bits = 0;
  Ber bound{};                   // the upper bound of the bit error rate, at the test's confidence
  std::optional<Grade> grade{};  // empty if too few bits were tested
  Ber limit{};
};

struct GradedEnd {
  PortName name;
  Result<std::vector<GradedLane>> lanes;
};

enum class BerBasis : std::uint8_t { before_fec, after_fec, tested };
constexpr auto enum_names(BerBasis /*tag*/) { return names("before FEC", "after FEC", "bit error test"); }

// The rate of one receiver's worst lane. For a bit error test, it is an upper bound.
struct BitErrorRate {
  PortId port{};
  BerBasis basis = BerBasis::before_fec;
  Ber rate{};
  Ber limit{};
};

struct GradedCable {
  CableId cable{};
  BerPlan plan;
  std::array<GradedEnd, 2> ends;
  Ratio confidence{};
};

}  // namespace starctl
