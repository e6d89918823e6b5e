#pragma once

#include <vector>

#include "bench/locate/scenario.h"

namespace starctl {

// A culprit is right if it is a true part; or, where it is no likelier than not, if one of its alternatives is.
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
Score score_verdict(const Inventory& inventory, const Verdict& verdict, const std::vector<Part>& truth);
// It knows only cables, so any cable of a bad switch counts for the switch.
Score score_votes(const Inventory& inventory, const std::vector<CableId>& named, const std::vector<Part>& truth);

}  // namespace starctl
