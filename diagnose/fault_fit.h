#pragma once

#include <cmath>

#include "diagnose/candidates.h"

namespace starctl {

// A fault at one site, with the rate, direction and packet size that fit the observations best.
struct Fit {
  Site site;
  double log_odds = -HUGE_VAL;         // that it is faulty in any way, given the other faults in the model
  double log_prior = 0;                // of this rate, direction and size
  std::optional<std::uint8_t> side{};  // the affected direction, as in Touch; empty for both
  bool only_large = false;
  double rate = 0;            // the share of an affected flow's packets that is lost
  double share_of_flows = 1;  // below 1 if only some flows are affected
  bool is_sprayed = false;    // adaptive routing spreads each flow's packets over its paths

  bool affects(const Touch& touch, const Observation& seen) const {
    return (!side || side == touch.side) && (seen.large || !only_large);
  }
  Effect effect_on(const Touch& touch, std::size_t fault) const {
    // ECMP fixes a flow's path, so the same result again is no new evidence that the flow crosses the fault.
    if (rate == 1 && share_of_flows * touch.share < 1 && touch.repeat != Repeat::none)
      return {fault, touch.repeat == Repeat::of_total_loss ? 1.0 : 0.0, rate};
    return is_sprayed && touch.is_adaptive ? Effect{fault, share_of_flows, rate * touch.share}
                                           : Effect{fault, share_of_flows * touch.share, rate};
  }
};

// The odds are averaged over all rates, directions and sizes, so a site gains nothing from having more of those to try.
Fit fit_fault(const Site& site, Candidates& candidates, const LossModel& model,
              const std::vector<Observation>& observations);

double log_sum(double a, double b);  // log(exp(a) + exp(b))

}  // namespace starctl
