#pragma once

#include <vector>

#include "tests/bench/locate/scenario.h"

namespace starctl {

struct Score {
  std::size_t runs = 0;
  std::size_t runs_naming = 0;
  std::size_t faults = 0;
  std::size_t found = 0;
  std::size_t named = 0;
  std::size_t right = 0;
  std::size_t right_as_alternative = 0;

  Score& operator+=(const Score& other);
  double precision() const { return named == 0 ? 1 : static_cast<double>(right) / static_cast<double>(named); }
  double recall() const { return faults == 0 ? 1 : static_cast<double>(found) / static_cast<double>(faults); }
};

Verdict verdict_on_records(const Inventory& inventory, std::string_view csv);
// A culprit is right if it is a true part. Its alternatives earn nothing.
Score score_first_named(const Inventory& inventory, const Verdict& verdict, const std::vector<Part>& truth);
// A culprit with at most 50% confidence is also right if one of its alternatives is a true part.
Score score_verdict(const Inventory& inventory, const Verdict& verdict, const std::vector<Part>& truth);
Score score_parts(const std::vector<Part>& named, const std::vector<Part>& truth);
// Voting knows only cables, so any cable of a bad switch counts for the switch.
Score score_votes(const Inventory& inventory, const std::vector<CableId>& named, const std::vector<Part>& truth);

}  // namespace starctl
