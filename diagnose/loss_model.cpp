#include "diagnose/loss_model.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace starctl {

namespace {

constexpr double kFewestOutliers = 1e-4;     // the lowest share of outliers that is tried
constexpr int kOutlierSteps = 6;             // two steps for each factor of ten, up to 3%
constexpr double kShareOfTotalLosses = 0.1;  // of outliers, those that lose every packet
constexpr double kLeastBackground = 1e-7;
constexpr double kSuspiciousBackground = 2e-4;
constexpr int kBackgroundSteps = 15;  // each 2.5 times the last, from kLeastBackground up to 4%
constexpr int kBackgroundRefinements = 6;

// A loss of 0.1% or more on every cable is taken to be less likely than one bad part, and more likely than two.
double log_prior_of_noise(double background, double outliers) {
  return -16 * std::min(background / 1e-3, 1.0) - std::log(outliers / kFewestOutliers);
}

double log_factorial(double number) {
  int sign = 0;
  return lgamma_r(number + 1, &sign);
}

// An outlier most likely loses a small burst, or everything.
double density_of_outlier(double sent, double lost) {
  if (lost == 0) return 0;
  return (1 - kShareOfTotalLosses) / (lost * (std::log(sent) + 1)) + (lost == sent ? kShareOfTotalLosses : 0);
}

}  // namespace

LossModel::LossModel(const std::vector<Observation>& observations) : place_of_(observations.size()) {
  std::unordered_map<std::uint64_t, std::uint32_t> known;
  kind_of_.reserve(observations.size());
  for (const Observation& each : observations) {
    const std::uint64_t key = (each.packets.sent * 0x9E3779B97F4A7C15 + each.packets.lost) * 257 +
                              static_cast<std::uint64_t>(each.path->length);
    const auto [kind, is_new] = known.try_emplace(key, kinds_.size());
    if (is_new) {
      const auto sent = static_cast<double>(each.packets.sent);
      const auto lost = static_cast<double>(each.packets.lost);
      Kind& made = kinds_.emplace_back(Kind{sent, lost, each.path->length,
                                            log_factorial(sent) - log_factorial(lost) - log_factorial(sent - lost),
                                            density_of_outlier(sent, lost)});
      made.best = log_likelihood(made, kFewestOutliers, 1 - lost / sent, {});
    }
    kind_of_.push_back(kind->second);
    ++kinds_[kind->second].untouched;
  }
  noise_.outliers = kFewestOutliers;
  refit_noise();
}

// If a flow's path is uncertain, its possible faults are assumed to lie on the same paths, as far as their shares
// allow. Treating them as independent would reward a second fault on a path that the first already explains.
double LossModel::log_likelihood(const Kind& kind, double outliers, double survival, const std::vector<Effect>& effects,
                                 const Effect& extra) {
  double likelihood = 0;
  double share_left = 1;
  const auto meet = [&](const Effect& effect) {
    if (effect.share < share_left) {
      const double kept = std::max(survival, 1e-12);
      const double exponent = kind.log_choose + (kind.sent - kind.lost) * std::log(kept) +
                              (kind.lost == 0 ? 0 : kind.lost * std::log1p(-kept));
      if (exponent > -40) likelihood += (share_left - effect.share) * std::exp(exponent);
      share_left = effect.share;
    }
    survival *= 1 - effect.rate;
  };
  bool met_extra = false;
  for (const Effect& effect : effects) {
    if (effect.share < extra.share && !std::exchange(met_extra, true)) meet(extra);
    meet(effect);
  }
  if (!met_extra) meet(extra);
  meet({});
  // A flow may also escape a fault, as when its route has moved.
  return std::log((1 - outliers) * likelihood +
                  (kind.lost == 0 ? kFewestOutliers / 10 : outliers * kind.outlier_density));
}

double LossModel::current(std::size_t observation) const {
  const std::uint32_t place = place_of_[observation];
  return place == 0 ? kinds_[kind_of_[observation]].log_likelihood : touched_[place].log_likelihood;
}

double LossModel::gain(std::size_t observation, const Effect& extra) const {
  const Kind& kind = kinds_[kind_of_[observation]];
  return log_likelihood(kind, noise_.outliers, kind.survival, touched_[place_of_[observation]].effects, extra) -
         current(observation);
}

bool LossModel::is_outlier(std::size_t observation) const {
  const Kind& kind = kinds_[kind_of_[observation]];
  return kind.lost > 0 && touched_[place_of_[observation]].effects.empty() &&
         std::exp(current(observation)) < 1.01 * noise_.outliers * kind.outlier_density;
}

void LossModel::change(std::size_t observation, const std::function<void(std::vector<Effect>&)>& edit) {
  Kind& kind = kinds_[kind_of_[observation]];
  total_ -= current(observation);
  if (place_of_[observation] == 0) {
    place_of_[observation] = static_cast<std::uint32_t>(touched_.size());
    touched_.emplace_back();
    owners_.push_back(observation);
    --kind.untouched;
  }
  Touched& own = touched_[place_of_[observation]];
  edit(own.effects);
  total_ += own.log_likelihood = log_likelihood(kind, noise_.outliers, kind.survival, own.effects);
}

void LossModel::add(std::size_t observation, const Effect& effect) {
  change(observation, [&](std::vector<Effect>& effects) {
    effects.insert(std::ranges::find_if(effects, [&](const Effect& other) { return other.share < effect.share; }),
                   effect);
  });
}

void LossModel::remove(std::size_t observation, std::size_t fault) {
  change(observation, [&](std::vector<Effect>& effects) {
    std::erase_if(effects, [&](const Effect& effect) { return effect.fault == fault; });
  });
}

// This also makes `noise` the model's current noise.
double LossModel::log_posterior_under(Noise noise) {
  noise_ = noise;
  total_ = log_prior_of_noise(noise.background, noise.outliers);
  for (Kind& kind : kinds_) {
    kind.survival = std::pow(1 - noise.background, kind.length);
    kind.log_likelihood = log_likelihood(kind, noise.outliers, kind.survival, {});
    total_ += static_cast<double>(kind.untouched) * kind.log_likelihood;
  }
  for (std::size_t place = 1; place < touched_.size(); ++place) {
    const Kind& kind = kinds_[kind_of_[owners_[place]]];
    Touched& own = touched_[place];
    total_ += own.log_likelihood =
        own.effects.empty() ? kind.log_likelihood : log_likelihood(kind, noise.outliers, kind.survival, own.effects);
  }
  return total_;
}

bool LossModel::is_noisy() const {
  return noise_.background >= kSuspiciousBackground || noise_.outliers > 30 * kFewestOutliers;
}

void LossModel::assume_no_noise() { log_posterior_under({kLeastBackground, kFewestOutliers}); }

void LossModel::refit_noise() {
  Noise best = noise_;
  double best_score = -HUGE_VAL;
  const auto consider = [&](Noise noise) {
    if (log_posterior_under(noise) <= best_score) return;
    best_score = total_;
    best = noise;
  };
  double step = std::pow(10, 0.4);
  for (int i = 0; i < kBackgroundSteps; ++i) consider({kLeastBackground * std::pow(step, i), best.outliers});
  for (int i = 0; i < kOutlierSteps; ++i) consider({best.background, kFewestOutliers * std::pow(10, i / 2.0)});
  // Refine the rate. Loss that it left unexplained would be blamed on the switches, as every flow crosses one.
  for (int i = 0; i <= kBackgroundRefinements; ++i, step = std::sqrt(step)) {
    for (const double rate : {best.background * step, best.background / step}) consider({rate, best.outliers});
  }
  log_posterior_under(best);
}

}  // namespace starctl
