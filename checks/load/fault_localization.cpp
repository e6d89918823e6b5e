#include "checks/load/fault_localization.h"

#include <algorithm>

// Finds faulty parts by elimination. A good attempt clears every part in it, and the other parts of a bad attempt are
// its suspects. A part is faulty if it is the only suspect in two attempts whose path is known, or in any three.
// The remaining bad attempts stay open, and the caller can retry their suspects with cleared partners.

namespace starctl {

std::vector<std::size_t> FaultLocalization::suspects_in(const Attempt& attempt) const {
  auto suspects = attempt.parts;
  std::erase_if(suspects, [&](std::size_t part) { return cleared.contains(part); });
  return suspects;
}

FaultLocalization localize_faults(const std::vector<Attempt>& attempts) {
  FaultLocalization localization;
  for (const Attempt& attempt : attempts) {
    if (attempt.is_good) localization.cleared.insert(attempt.parts.begin(), attempt.parts.end());
  }
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    if (const auto suspects = localization.suspects_in(attempts[i]); suspects.size() == 1)
      localization.faulty[suspects.front()].push_back(i);
  }
  std::erase_if(localization.faulty, [&](const auto& entry) {
    const auto known = std::ranges::count_if(entry.second, [&](std::size_t i) { return attempts[i].is_path_known; });
    return known < 2 && entry.second.size() < 3;
  });
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    const auto& parts = attempts[i].parts;
    if (!attempts[i].is_good &&
        std::ranges::none_of(parts, [&](std::size_t part) { return localization.faulty.contains(part); }))
      localization.open.push_back(i);
  }
  return localization;
}

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace starctl
