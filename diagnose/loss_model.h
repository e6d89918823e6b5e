#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/protocol/probe_messages.h"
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

// A fault's effect on one observation: the flow crosses it with probability `share`, and then loses at `rate`.
struct Effect {
  std::size_t fault = 0;
  double share = 0;
  double rate = 0;
};

// The probability of the observed counts, given a set of faults. A packet is lost independently on each cable at the
// background rate, and at each fault on its path at that fault's rate, so a flow's loss is binomial. An uncertain path
// is a mixture of the paths that fit its trace. Any observation may also be an outlier with arbitrary loss, as after a
// burst or a route change. That limits what one flow can prove, so it takes several flows to blame a part.
class LossModel {
 public:
  explicit LossModel(const std::vector<Observation>& observations);

  // The change in one observation's log-likelihood if `extra` affected it too.
  double gain(std::size_t observation, const Effect& extra) const;
  // An upper bound on `gain`: how badly the model explains this observation.
  double surprise(std::size_t observation) const { return kinds_[kind_of_[observation]].best - current(observation); }
  // Whether its loss is far beyond the background, and no fault explains it.
  bool is_outlier(std::size_t observation) const;

  void add(std::size_t observation, const Effect& effect);
  void remove(std::size_t observation, std::size_t fault);
  void refit_noise();
  void assume_no_noise();

  double background() const { return noise_.background; }
  bool is_noisy() const;
  // The log-likelihood of all observations, plus the log-prior of the noise.
  double log_posterior() const { return total_; }

 private:
  struct Noise {
    double background = 0;  // on each cable
    double outliers = 0;    // the share of observations that are outliers
  };
  // Observations with the same counts and path length share one entry. Most of them cross no fault.
  struct Kind {
    double sent = 0;
    double lost = 0;
    int length = 0;
    double log_choose = 0;       // log of the binomial coefficient (sent choose lost)
    double outlier_density = 0;  // the probability of these counts for an outlier
    double best = 0;             // the log-likelihood at the loss rate that fits them best
    std::size_t untouched = 0;   // how many of these observations never had a fault added
    double survival = 0;         // a packet's chance to survive the current background loss
    double log_likelihood = 0;
  };
  struct Touched {
    std::vector<Effect> effects;  // largest share first
    double log_likelihood = 0;
  };

  static double log_likelihood(const Kind& kind, double outliers, double survival, const std::vector<Effect>& effects,
                               const Effect& extra = {});
  double current(std::size_t observation) const;
  double log_posterior_under(Noise noise);
  void change(std::size_t observation, const std::function<void(std::vector<Effect>&)>& edit);

  std::vector<Kind> kinds_;
  std::vector<std::uint32_t> kind_of_;
  std::vector<std::uint32_t> place_of_;  // an index into touched_, or 0 if no fault was ever added
  std::vector<Touched> touched_{1};
  std::vector<std::size_t> owners_{0};  // for each entry of touched_, its observation
  Noise noise_;
  double total_ = 0;
};

}  // namespace starctl
