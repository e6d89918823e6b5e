#include "checks/load/blame.h"

#include <algorithm>

namespace starctl {

std::vector<std::size_t> Blame::suspects_in(const Attempt& attempt) const {
  auto suspects = attempt.parts;
  std::erase_if(suspects, [&](std::size_t part) { return cleared.contains(part); });
  return suspects;
}

Blame assign_blame(const std::vector<Attempt>& attempts) {
  Blame blame;
  for (const Attempt& attempt : attempts) {
    if (attempt.is_good) blame.cleared.insert(attempt.parts.begin(), attempt.parts.end());
  }
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    if (const auto suspects = blame.suspects_in(attempts[i]); suspects.size() == 1)
      blame.convicted[suspects.front()].push_back(i);
  }
  std::erase_if(blame.convicted, [&](const auto& entry) {
    const auto known = std::count_if(entry.second.begin(), entry.second.end(),
                                     [&](std::size_t i) { return attempts[i].is_path_known; });
    return known < 2 && entry.second.size() < 3;
  });
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    const auto& parts = attempts[i].parts;
    if (!attempts[i].is_good &&
        std::none_of(parts.begin(), parts.end(), [&](std::size_t part) { return blame.convicted.contains(part); }))
      blame.open.push_back(i);
  }
  return blame;
}

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace starctl
