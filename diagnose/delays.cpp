#include "diagnose/delays.h"

#include <algorithm>
#include <bit>

#include "diagnose/locator.h"

namespace starctl {

namespace {

constexpr float kLateSpreads = 4;  // a late trip exceeds usual + spread by the largest of these margins
constexpr float kLateShareOfUsual = 0.15F;
constexpr float kLeastRecordedDelay = 1;  // microseconds
constexpr float kLeastLiveDelay = 3000;   // microseconds; high, because the agents time one packet in software
constexpr std::size_t kMinTripsForBaseline = 12;
constexpr std::size_t kFewestLateFlows = 3;
constexpr double kLeastShareOfLateFlows = 0.75;

float quantile_of(std::vector<float>& values, double share) {
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// The normal round-trip time. It is taken from the faster trips, because a fault may delay most of them.
struct UsualRtt {
  std::vector<float> trips;
  float usual = 0;   // the 25th percentile
  float spread = 0;  // from the 5th percentile to the 25th
};

class UsualRtts {
 public:
  UsualRtts(const Inventory& inventory, const std::vector<RoundTrip>& trips) : inventory_(inventory) {
    for (const RoundTrip& trip : trips) {
      if (trip.micros > 0) norms_[key_of(trip)].trips.push_back(trip.micros);
    }
    std::erase_if(norms_, [](const auto& entry) { return entry.second.trips.size() < kMinTripsForBaseline; });
    for (auto& [key, norm] : norms_) {
      norm.usual = quantile_of(norm.trips, 0.25);
      norm.spread = norm.usual - quantile_of(norm.trips, 0.05);
    }
  }

  const UsualRtt* of(const RoundTrip& trip) const {
    const auto found = trip.micros > 0 ? norms_.find(key_of(trip)) : norms_.end();
    return found == norms_.end() ? nullptr : &found->second;
  }

 private:
  std::size_t key_of(const RoundTrip& trip) const {
    const std::size_t plane =
        inventory_.planes().size() == 1 ? 0 : index_of(inventory_[cable_of(trip.path->destination())].plane);
    return (plane * 64 + std::bit_width(trip.bytes)) * 256 + static_cast<std::size_t>(trip.path->length);
  }

  const Inventory& inventory_;
  std::map<std::size_t, UsualRtt> norms_;
};

struct ExtraDelays {
  std::vector<float> micros{};
  float spread = 0;
};

// A longer path or a slower link adds a constant delay. A queue adds a delay that varies from zero upwards.
void describe_delay(std::array<ExtraDelays, 2>& by_size, LocatedDelay& delay) {
  auto& [small, large] = by_size;
  ExtraDelays& most = large.micros.size() >= kFewestLateFlows || small.micros.empty() ? large : small;
  const float median = quantile_of(most.micros, 0.5);
  delay.added = Nanos(static_cast<std::int64_t>(median * 1000));
  delay.is_steady = median - quantile_of(most.micros, 0.1) <= 0.25F * median + 2 * most.spread;
  delay.grows_with_size = &most == &large && !small.micros.empty() && median > 3 * quantile_of(small.micros, 0.5);
}

std::optional<LocatedDelay> delay_at(const Inventory& inventory, const Located& located,
                                     const std::vector<const RoundTrip*>& timed,
                                     const std::vector<Observation>& observations, const UsualRtts& norms,
                                     Proof proof) {
  LocatedDelay delay{located.fault.suspect, located.fault.alternatives};
  std::array<ExtraDelays, 2> by_size;
  std::map<std::uint32_t, std::size_t> late_by_round;
  std::set<std::uint32_t> rounds;
  for (const Touch& touch : located.touches) {
    const Observation& seen = observations[touch.observation];
    const RoundTrip& trip = *timed[touch.observation];
    const bool is_affected = located.affects(touch, seen);
    if ((!touch.certain() && seen.packets.lost == 0) || (!is_affected && (seen.large || !located.fault.only_large)))
      continue;
    by_size.at(seen.large ? 1 : 0).micros.push_back(trip.micros - norms.of(trip)->usual);
    by_size.at(seen.large ? 1 : 0).spread = norms.of(trip)->spread;
    if (!is_affected) continue;
    ++delay.flows;
    rounds.insert(seen.round);
    delay.late_flows += seen.packets.lost;
    late_by_round[seen.round] += seen.packets.lost;
  }
  // Replies return by other paths, so a slow part also makes a few flows late that do not cross it.
  const Fit& fit = located.fits.front();
  if (delay.late_flows < kFewestLateFlows || fit.rate * fit.share_of_flows < kLeastShareOfLateFlows ||
      static_cast<double>(delay.late_flows) < kLeastShareOfLateFlows * static_cast<double>(delay.flows))
    return std::nullopt;
  describe_delay(by_size, delay);
  const auto* device = std::get_if<DeviceId>(&delay.suspect.part);
  const bool has_a_path = !located.touches.front().is_adaptive || std::holds_alternative<CableId>(delay.suspect.part);
  delay.is_steady = delay.is_steady && has_a_path && (device == nullptr || !inventory[*device].is_host());
  delay.reprobed = rounds.size() > 1;
  const auto repeats =
      std::ranges::count_if(late_by_round, [](const auto& round) { return round.second >= kFewestLateFlows; });
  delay.confirmed = delay.is_steady && (proof == Proof::recorded || repeats > 1);
  return delay;
}

// The first round times too few flows per cable for the model. A cable whose flows are all late is reported as
// unconfirmed, so that the sweep probes it again.
void add_unconfirmed_delays(const std::vector<Observation>& observations, std::vector<LocatedDelay>& delays) {
  constexpr std::size_t kMaxUnconfirmed = 8;
  std::map<CableId, LocatedDelay> cables;
  for (const Observation& seen : observations) {
    for (const Crossing& crossing : seen.path->crossings) {
      if (!crossing.certain()) continue;
      LocatedDelay& own = cables[cable_of(crossing.arrival)];
      ++own.flows;
      own.late_flows += seen.packets.lost;
      own.reprobed = own.reprobed || seen.round > 0;
    }
  }
  for (auto& [cable, doubt] : cables) {
    doubt.suspect.part = cable;
    if (!doubt.reprobed && doubt.flows >= kFewestLateFlows && doubt.late_flows == doubt.flows &&
        delays.size() < kMaxUnconfirmed)
      delays.push_back(doubt);
  }
}

}  // namespace

DelayEvidence find_delays(const Inventory& inventory, const std::vector<RoundTrip>& trips, Proof proof) {
  const UsualRtts norms(inventory, trips);
  DelayEvidence evidence;
  std::vector<Observation> observations;
  std::vector<const RoundTrip*> timed;
  observations.reserve(trips.size());
  for (const RoundTrip& trip : trips) {
    const UsualRtt* norm = norms.of(trip);
    evidence.lateness.push_back(Lateness::unknown);
    if (norm == nullptr) continue;
    const float least = std::max({kLateSpreads * norm->spread, kLateShareOfUsual * norm->usual,
                                  proof == Proof::recorded ? kLeastRecordedDelay : kLeastLiveDelay});
    const bool is_late = trip.micros > norm->usual + norm->spread + least;
    evidence.lateness.back() = is_late ? Lateness::late : Lateness::usual;
    observations.push_back({trip.flow, trip.path, trip.large, trip.round, {1, is_late ? 1U : 0U}});
    timed.push_back(&trip);
  }
  for (const Located& located : locate_loss(inventory, observations).faults) {
    const auto delay = delay_at(inventory, located, timed, observations, norms, proof);
    if (delay && (proof == Proof::recorded || delay->is_steady)) evidence.delays.push_back(*delay);
  }
  if (proof == Proof::repeated && evidence.delays.empty()) add_unconfirmed_delays(observations, evidence.delays);
  return evidence;
}

}  // namespace starctl
