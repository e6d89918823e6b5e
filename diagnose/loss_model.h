#pragma once

#include <cstdint>
#include <vector>

#include "core/messages.h"
#include "diagnose/path.h"

namespace starctl {

// Packets of one size that one flow sent in one round.
struct Observation {
  FlowId flow{};
  const Path* path = nullptr;
  bool large = false;
  std::uint32_t round = 0;
  PacketTally packets;
};

// A fault as one observation meets it: with probability `share` the flow crosses it, and then loses at `rate`.
struct Effect {
  std::size_t fault = 0;
  double share = 0;
  double rate = 0;
};

// How well a set of faults and a background rate explain the observations; docs/diagnosis.md has the model.
class LossModel {
 public:
  explicit LossModel(const std::vector<Observation>& observations);

  // The change in one observation's log-likelihood if it met this effect too.
  double gain(std::size_t observation, const Effect& extra) const;

  void add(std::size_t observation, const Effect& effect);
  void remove(std::size_t observation, std::size_t fault);
  void refit_background();
  void assume_no_background();

  double background() const { return background_; }
  // Of all observations, times the background's prior.
  double log_posterior() const;

 private:
  double log_likelihood(std::size_t observation, double background, const Effect& extra = {}) const;

  const std::vector<Observation>& observations_;
  std::vector<double> log_choose_;
  std::vector<std::vector<Effect>> effects_;  // largest share first
  std::vector<double> current_;
  double background_ = 0;  // on each cable
};

}  // namespace starctl
