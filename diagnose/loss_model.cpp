#include "diagnose/loss_model.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace starctl {

namespace {

// Any one observation may be a freak (a full queue, a route that moved). This caps what one flow can prove, so a
// conviction takes several.
constexpr double kFewestFreaks = 1e-4;
constexpr int kFreakSteps = 6;  // two a decade, up to 3%
constexpr double kShareOfTotalLosses = 0.1;
constexpr double kLeastBackground = 1e-7;
constexpr double kSuspiciousBackground = 2e-4;
constexpr int kBackgroundSteps = 15;  // up to 4%
constexpr int kBackgroundRefinements = 6;

// That every cable loses 0.1% or more is less likely than one bad part, and more likely than two.
double log_prior_of_noise(double background, double freaks) {
  return -16 * std::min(background / 1e-3, 1.0) - std::log(freaks / kFewestFreaks);
}

double log_factorial(double number) {
  int sign = 0;
  return lgamma_r(number + 1, &sign);
}

// Small bursts are the likelier, and so is losing all.
double density_of_freak(double sent, double lost) {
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
                                            density_of_freak(sent, lost)});
      made.best = log_likelihood(made, kFewestFreaks, 1 - lost / sent, {});
    }
    kind_of_.push_back(kind->second);
    ++kinds_[kind->second].untouched;
  }
  noise_.freaks = kFewestFreaks;
  refit_noise();
}

// Faults that a flow may or may not cross are taken to lie on the same paths as far as their shares allow. Taking them
// as independent would reward a second fault on the very path that the first already explains.
double LossModel::log_likelihood(const Kind& kind, double freaks, double survival, const std::vector<Effect>& effects,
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
  return std::log((1 - freaks) * likelihood + (kind.lost == 0 ? kFewestFreaks / 10 : freaks * kind.freak_density));
}

double LossModel::current(std::size_t observation) const {
  const std::uint32_t place = place_of_[observation];
  return place == 0 ? kinds_[kind_of_[observation]].log_likelihood : touched_[place].log_likelihood;
}

double LossModel::gain(std::size_t observation, const Effect& extra) const {
  const Kind& kind = kinds_[kind_of_[observation]];
  return log_likelihood(kind, noise_.freaks, kind.survival, touched_[place_of_[observation]].effects, extra) -
         current(observation);
}

bool LossModel::is_freak(std::size_t observation) const {
  const Kind& kind = kinds_[kind_of_[observation]];
  return kind.lost > 0 && touched_[place_of_[observation]].effects.empty() &&
         std::exp(current(observation)) < 1.01 * noise_.freaks * kind.freak_density;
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
  total_ += own.log_likelihood = log_likelihood(kind, noise_.freaks, kind.survival, own.effects);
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

// It also makes that noise the present one.
double LossModel::log_posterior_under(Noise noise) {
  noise_ = noise;
  total_ = log_prior_of_noise(noise.background, noise.freaks);
  for (Kind& kind : kinds_) {
    kind.survival = std::pow(1 - noise.background, kind.length);
    kind.log_likelihood = log_likelihood(kind, noise.freaks, kind.survival, {});
    total_ += static_cast<double>(kind.untouched) * kind.log_likelihood;
  }
  for (std::size_t place = 1; place < touched_.size(); ++place) {
    const Kind& kind = kinds_[kind_of_[owners_[place]]];
    Touched& own = touched_[place];
    total_ += own.log_likelihood =
        own.effects.empty() ? kind.log_likelihood : log_likelihood(kind, noise.freaks, kind.survival, own.effects);
  }
  return total_;
}

bool LossModel::is_noisy() const {
  return noise_.background >= kSuspiciousBackground || noise_.freaks > 30 * kFewestFreaks;
}

void LossModel::assume_no_noise() { log_posterior_under({kLeastBackground, kFewestFreaks}); }

void LossModel::refit_noise() {
  Noise best = noise_;
  double best_score = -HUGE_VAL;
  const auto consider = [&](Noise noise) {
    if (log_posterior_under(noise) <= best_score) return;
    best_score = total_;
    best = noise;
  };
  const auto consider_freaks = [&] {
    for (int i = 0; i < kFreakSteps; ++i) consider({best.background, kFewestFreaks * std::pow(10, i / 2.0)});
  };
  double step = std::pow(10, 0.4);
  for (int i = 0; i < kBackgroundSteps; ++i) consider({kLeastBackground * std::pow(step, i), best.freaks});
  consider_freaks();
  // Whatever a coarse rate left over would be pinned on the switches, which together cover every flow.
  for (int i = 0; i <= kBackgroundRefinements; ++i, step = std::sqrt(step)) {
    for (const double rate : {best.background * step, best.background / step}) consider({rate, best.freaks});
  }
  log_posterior_under(best);
}

}  // namespace starctl
