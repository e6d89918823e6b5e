#include "evidence/prbs_facts.h"

#include <algorithm>
#include <cmath>

namespace starctl {
namespace {

double chance_of_at_most(std::uint64_t errors, double expected) {
  double log_term = -expected;
  double chance = std::exp(log_term);
  for (std::uint64_t k = 1; k <= errors; ++k) {
    log_term += std::log(expected / static_cast<double>(k));
    chance += std::exp(log_term);
  }
  return chance;
}

}  // namespace

double bits_needed(Ber target, Ratio confidence) { return -std::log(1 - confidence.value) / target.value; }

Ber upper_bound(std::uint64_t errors, double bits, Ratio confidence) {
  constexpr std::uint64_t kMostSummed = 200;
  const auto count = static_cast<double>(errors);
  const double rarity = -std::log(1 - confidence.value);  // the bound for zero errors
  // Up to kMostSummed errors, bisection finds the exact bound. For more, Chernoff's bound is used: 0 to 10% too high.
  double high = count + rarity + std::sqrt(rarity * rarity + 2 * count * rarity);
  double low = count;
  for (int step = 0; errors <= kMostSummed && step < 40; ++step) {
    const double middle = (low + high) / 2;
    (chance_of_at_most(errors, middle) > 1 - confidence.value ? low : high) = middle;
  }
  return {std::min(high / bits, 1.0)};
}

std::string bound_text(Ber bound) {
  if (bound.value <= 0) return to_string(bound);
  const double step = std::pow(10, std::floor(std::log10(bound.value)) - 1);
  return to_string(Ber{std::ceil(bound.value / step - 1e-5) * step});
}

}  // namespace starctl
