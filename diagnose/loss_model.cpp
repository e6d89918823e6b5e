#include "diagnose/loss_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace starctl {
namespace {

// Any one observation may be a freak (a full queue, a route that moved), with any loss at all. This caps what one
// flow can prove, so a conviction takes several.
constexpr double kFreakProbability = 1e-4;
constexpr double kLeastBackground = 1e-7;
constexpr int kBackgroundSteps = 29;  // five a decade, up to 4%
constexpr int kBackgroundRefinements = 5;

// That every cable loses 0.1% or more is less likely than one bad part, and more likely than two.
double log_prior_of_background(double rate) { return -16 * std::min(rate / 1e-3, 1.0); }

double log_factorial(std::uint64_t number) {
  int sign = 0;
  return lgamma_r(static_cast<double>(number) + 1, &sign);
}

}  // namespace

LossModel::LossModel(const std::vector<Observation>& observations)
    : observations_(observations), effects_(observations.size()), current_(observations.size()) {
  for (const Observation& each : observations) {
    const auto [sent, lost] = each.packets;
    log_choose_.push_back(log_factorial(sent) - log_factorial(lost) - log_factorial(sent - lost));
  }
  refit_background();
}

// Faults that a flow may or may not cross are taken to lie on the same paths as far as their shares allow. Taking them
// as independent would reward a second fault on the very path that the first already explains.
double LossModel::log_likelihood(std::size_t observation, double background, const Effect& extra) const {
  const Observation& seen = observations_[observation];
  const auto lost = static_cast<double>(seen.packets.lost);
  const auto arrived = static_cast<double>(seen.packets.sent) - lost;
  double likelihood = kFreakProbability / (lost + arrived + 1);
  double survival = std::pow(1 - background, seen.path->length);
  double share_left = 1;
  const auto meet = [&](const Effect& effect) {
    if (effect.share < share_left) {
      const double kept = std::max(survival, 1e-12);
      likelihood += (share_left - effect.share) *
                    std::exp(log_choose_[observation] + arrived * std::log(kept) + lost * std::log1p(-kept));
      share_left = effect.share;
    }
    survival *= 1 - effect.rate;
  };
  bool met_extra = false;
  for (const Effect& effect : effects_[observation]) {
    if (effect.share < extra.share && !std::exchange(met_extra, true)) meet(extra);
    meet(effect);
  }
  if (!met_extra) meet(extra);
  meet({});
  return std::log(likelihood);
}

double LossModel::gain(std::size_t observation, const Effect& extra) const {
  return log_likelihood(observation, background_, extra) - current_[observation];
}

void LossModel::add(std::size_t observation, const Effect& effect) {
  auto& effects = effects_[observation];
  effects.insert(
      std::find_if(effects.begin(), effects.end(), [&](const Effect& other) { return other.share < effect.share; }),
      effect);
  current_[observation] = log_likelihood(observation, background_);
}

void LossModel::remove(std::size_t observation, std::size_t fault) {
  std::erase_if(effects_[observation], [&](const Effect& effect) { return effect.fault == fault; });
  current_[observation] = log_likelihood(observation, background_);
}

double LossModel::log_posterior() const {
  return std::accumulate(current_.begin(), current_.end(), log_prior_of_background(background_));
}

void LossModel::assume_no_background() {
  background_ = kLeastBackground;
  for (std::size_t i = 0; i < observations_.size(); ++i) current_[i] = log_likelihood(i, background_);
}

void LossModel::refit_background() {
  double best = -HUGE_VAL;
  const auto consider = [&](double rate) {
    double total = log_prior_of_background(rate);
    for (std::size_t i = 0; i < observations_.size(); ++i) total += log_likelihood(i, rate);
    if (total <= best) return;
    best = total;
    background_ = rate;
  };
  double step = std::pow(10, 0.2);
  for (int i = 0; i < kBackgroundSteps; ++i) consider(kLeastBackground * std::pow(step, i));
  // Whatever a coarse rate left over would be pinned on the switches, which together cover every flow.
  for (int i = 0; i < kBackgroundRefinements; ++i) {
    step = std::sqrt(step);
    for (const double rate : {background_ * step, background_ / step}) consider(rate);
  }
  for (std::size_t i = 0; i < observations_.size(); ++i) current_[i] = log_likelihood(i, background_);
}

}  // namespace starctl
