#include "diagnose/fault_fit.h"

#include <algorithm>
#include <array>

namespace starctl {

namespace {

constexpr double kHopeless = -20;  // a gain in log-likelihood that is so low that higher rates need not be tried

struct Severity {
  double rate;
  double share_of_flows;
  double prior;
};

// The loss rates to try: 100%; 0.03% to 99.9%, evenly spaced in log-odds; and heavy loss on only some flows.
const std::vector<Severity>& severities() {
  static const std::vector<Severity> grid = [] {
    std::vector<Severity> all = {{1, 1, 0.15}};
    for (int step = -32; step <= 28; ++step) all.push_back({1 / (1 + std::exp(-step / 4.0)), 1, 0.8 / 61});
    for (const double share : {0.6, 0.3, 0.1, 0.03}) {
      all.push_back({1, share, 0.01});
      for (const double rate : {0.6, 0.4, 0.25, 0.15, 0.08, 0.04}) all.push_back({rate, share, 0.0025 / 6});
    }
    return all;
  }();
  return grid;
}

const std::vector<Severity> kTotalLoss = {{1, 1, 1}};

// The direction and size of the packets that a fault affects.
struct FaultMode {
  std::optional<std::uint8_t> side;
  bool only_large;
  double prior;
};
const std::vector<FaultMode> kCableModes = {{{}, false, 0.35}, {0, false, 0.2}, {1, false, 0.2},
                                            {{}, true, 0.11},  {0, true, 0.07}, {1, true, 0.07}};
const std::vector<FaultMode> kSwitchModes = {{{}, false, 0.8}, {{}, true, 0.2}};
const std::vector<FaultMode> kRouteModes = {{{}, false, 1}};

// Groups identical observations, with a count, so that each gain is computed once. Most clean ones are identical.
std::vector<std::pair<Touch, double>> fold_touches(const std::vector<Touch>& touches, const LossModel& model,
                                                   const std::vector<Observation>& observations) {
  std::map<std::tuple<std::uint64_t, std::uint64_t, int, bool, float, std::uint8_t, Repeat, double>, std::size_t>
      places;
  std::vector<std::pair<Touch, double>> folded;
  for (const Touch& touch : touches) {
    const Observation& seen = observations[touch.observation];
    const auto [place, is_new] =
        places.try_emplace({seen.packets.sent, seen.packets.lost, seen.path->length, seen.large, touch.share,
                            touch.side, touch.repeat, model.surprise(touch.observation)},
                           folded.size());
    if (is_new) folded.emplace_back(touch, 0);
    ++folded[place->second].second;
  }
  return folded;
}

void weigh_modes(Fit tried, const std::vector<FaultMode>& modes, const std::array<double, 4>& gains, double& best,
                 Fit& result) {
  const double log_prior = tried.log_prior;
  for (const FaultMode& mode : modes) {
    tried.side = mode.side;
    tried.only_large = mode.only_large;
    tried.log_prior = log_prior + std::log(mode.prior);
    double score = tried.log_prior;
    for (std::size_t kind = 0; kind < gains.size(); ++kind)
      score += (!mode.side || mode.side == kind / 2) && (kind % 2 == 1 || !mode.only_large) ? gains.at(kind) : 0;
    tried.log_odds = result.log_odds = log_sum(result.log_odds, score);
    if (score <= best) continue;
    best = score;
    result = tried;
  }
}

}  // namespace

double log_sum(double a, double b) { return a < b ? log_sum(b, a) : a + std::log1p(std::exp(b - a)); }

Fit fit_fault(const Site& site, Candidates& candidates, const LossModel& model,
              const std::vector<Observation>& observations) {
  const auto touches = fold_touches(candidates.touches_of(site), model, observations);
  const bool has_sides = std::holds_alternative<CableId>(site.part) || candidates.is_host(site);
  const std::vector<FaultMode>& of_a_switch = site.only_to ? kRouteModes : kSwitchModes;
  const bool may_be_sprayed =
      std::ranges::any_of(touches, [](const auto& each) { return each.first.is_adaptive && !each.first.certain(); });
  const double log_prior = candidates.log_prior_of(site) - (may_be_sprayed ? std::log(2) : 0);
  Fit result{site};
  double best = -HUGE_VAL;
  for (int sprayed = 0; sprayed <= (may_be_sprayed ? 1 : 0); ++sprayed) {
    bool is_past_the_peak = false;
    for (const auto& [rate, share_of_flows, prior] : site.only_to ? kTotalLoss : severities()) {
      if (is_past_the_peak && share_of_flows == 1) continue;
      const Fit tried{.site = site,
                      .log_prior = log_prior + std::log(prior),
                      .rate = rate,
                      .share_of_flows = share_of_flows,
                      .is_sprayed = sprayed == 1};
      std::array<double, 4> gains{};  // by side and size
      for (const auto& [touch, count] : touches)
        gains.at(touch.side * 2 + (observations[touch.observation].large ? 1 : 0)) +=
            count * model.gain(touch.observation, tried.effect_on(touch, 0));
      weigh_modes(tried, has_sides ? kCableModes : of_a_switch, gains, best, result);
      // If a rate is too high for every kind of packet, all higher rates are too.
      is_past_the_peak =
          rate < 1 && *std::ranges::max_element(gains) <= 0 && *std::ranges::min_element(gains) < kHopeless &&
          std::ranges::none_of(touches, [&](const auto& each) {
            return observations[each.first.observation].packets.loss().value > tried.effect_on(each.first, 0).rate;
          });
    }
  }
  return result;
}

}  // namespace starctl
