#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "core/protocol/messages.h"
#include "diagnose/path.h"

namespace starctl {

// Packets of one size that one flow sent in one round.
struct Observation {
  FlowId flow{};
  const Path* path = nullptr;
  bool large = false;
  std::uint32_t round = 0;
  PacketTally packets;
  const ArrivalPattern* pattern = nullptr;  // only in a live sweep

  bool lost_all() const { return packets.lost == packets.sent; }
};

// A fault as one observation meets it: with probability `share` the flow crosses it, and then loses at `rate`.
struct Effect {
  std::size_t fault = 0;
  double share = 0;
  double rate = 0;
};

// How well a set of faults and the noise explain the observations; docs/location.md has the model.
class LossModel {
 public:
  explicit LossModel(const std::vector<Observation>& observations);

  // The change in one observation's log-likelihood if it met this effect too.
  double gain(std::size_t observation, const Effect& extra) const;
  // The most that any effect could gain.
  double surprise(std::size_t observation) const { return kinds_[kind_of_[observation]].best - current(observation); }
  // Whether its loss is far beyond the background, and no fault explains it.
  bool is_freak(std::size_t observation) const;

  void add(std::size_t observation, const Effect& effect);
  void remove(std::size_t observation, std::size_t fault);
  void refit_noise();
  void assume_no_noise();

  double background() const { return noise_.background; }
  bool is_noisy() const;
  // Of all observations, times the noise's prior.
  double log_posterior() const { return total_; }

 private:
  struct Noise {
    double background = 0;  // on each cable
    double freaks = 0;      // the share of observations with any loss at all
  };
  // Most observations are alike in their counts and length, and meet no fault.
  struct Kind {
    double sent = 0;
    double lost = 0;
    int length = 0;
    double log_choose = 0;
    double freak_density = 0;
    double best = 0;
    std::size_t untouched = 0;
    double survival = 0;  // these two are under the present noise
    double log_likelihood = 0;
  };
  struct Touched {
    std::vector<Effect> effects;  // largest share first
    double log_likelihood = 0;
  };

  static double log_likelihood(const Kind& kind, double freaks, double survival, const std::vector<Effect>& effects,
                               const Effect& extra = {});
  double current(std::size_t observation) const;
  double log_posterior_under(Noise noise);
  void change(std::size_t observation, const std::function<void(std::vector<Effect>&)>& edit);

  std::vector<Kind> kinds_;
  std::vector<std::uint32_t> kind_of_;
  std::vector<std::uint32_t> place_of_;  // among the touched; 0 for none
  std::vector<Touched> touched_{1};
  std::vector<std::size_t> owners_{0};
  Noise noise_;
  double total_ = 0;
};

}  // namespace starctl
