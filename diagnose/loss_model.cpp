#include "diagnose/loss_model.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace starctl {
namespace {

// Any one observation may be a freak (a full queue, a route that moved), with any loss at all. This caps what one
// flow can prove, so a conviction takes several.
constexpr double kFreakProbability = 1e-4;
constexpr double kLeastBackground = 1e-7;
constexpr int kBackgroundSteps = 29;  // five a decade, up to 4%
constexpr std::size_t kMostBranches = 8;

double log_factorial(std::uint64_t number) {
  int sign = 0;
  return lgamma_r(static_cast<double>(number) + 1, &sign);
}

// The ways a flow may have gone through faults that it is not known to cross.
class Branches {
 public:
  struct Branch {
    double weight;
    double survival;
  };

  explicit Branches(double survival) { all_[0] = {1, survival}; }

  void meet(const Effect& effect) {
    if (effect.share == 0) return;
    const bool splits = effect.share < 1 && size_ * 2 <= kMostBranches;
    for (std::size_t i = 0; i < size_; ++i) {
      Branch& branch = all_[i];
      if (splits) {
        all_[size_ + i] = {branch.weight * effect.share, branch.survival * (1 - effect.rate)};
        branch.weight *= 1 - effect.share;
      } else {
        branch.survival *= 1 - effect.share * effect.rate;
      }
    }
    if (splits) size_ *= 2;
  }

  std::span<const Branch> all() const { return {all_.data(), size_}; }

 private:
  std::array<Branch, kMostBranches> all_{};
  std::size_t size_ = 1;
};

}  // namespace

LossModel::LossModel(const std::vector<Observation>& observations)
    : observations_(observations), effects_(observations.size()), current_(observations.size()) {
  for (const Observation& each : observations) {
    const auto [sent, lost] = each.packets;
    log_choose_.push_back(log_factorial(sent) - log_factorial(lost) - log_factorial(sent - lost));
  }
  refit_background();
}

double LossModel::log_likelihood(std::size_t observation, double background, const Effect& extra) const {
  const Observation& seen = observations_[observation];
  Branches branches(std::pow(1 - background, seen.path->length));
  branches.meet(extra);
  for (const Effect& effect : effects_[observation]) branches.meet(effect);

  const auto lost = static_cast<double>(seen.packets.lost);
  const auto arrived = static_cast<double>(seen.packets.sent) - lost;
  double likelihood = kFreakProbability / (lost + arrived + 1);
  for (const auto [weight, survival] : branches.all()) {
    const double kept = std::max(survival, 1e-12);
    likelihood += weight * std::exp(log_choose_[observation] + arrived * std::log(kept) +
                                    (lost > 0 ? lost * std::log1p(-kept) : 0));
  }
  return std::log(likelihood);
}

double LossModel::gain(std::size_t observation, const Effect& extra) const {
  return log_likelihood(observation, background_, extra) - current_[observation];
}

void LossModel::add(std::size_t observation, const Effect& effect) {
  effects_[observation].push_back(effect);
  current_[observation] = log_likelihood(observation, background_);
}

void LossModel::remove(std::size_t observation, std::size_t fault) {
  std::erase_if(effects_[observation], [&](const Effect& effect) { return effect.fault == fault; });
  current_[observation] = log_likelihood(observation, background_);
}

void LossModel::refit_background() {
  double best = -HUGE_VAL;
  for (int step = 0; step < kBackgroundSteps; ++step) {
    const double rate = kLeastBackground * std::pow(10, step / 5.0);
    double total = 0;
    for (std::size_t i = 0; i < observations_.size(); ++i) total += log_likelihood(i, rate);
    if (total > best) {
      best = total;
      background_ = rate;
    }
  }
  for (std::size_t i = 0; i < observations_.size(); ++i) current_[i] = log_likelihood(i, background_);
}

}  // namespace starctl
