#include "diagnose/fault_evidence.h"

#include <algorithm>

#include "diagnose/prediction.h"

namespace starctl {

namespace {

constexpr std::size_t kFewestFlowsToConfirm = 4;
constexpr double kLeastRateOfABlackHole = 0.9;

class FlowsAcrossFaults {
 public:
  FlowsAcrossFaults(const Inventory& inventory, const std::vector<Observation>& observations,
                    const std::vector<Located>& faults)
      : inventory_(inventory),
        observations_(observations),
        faults_met_(observations.size()),
        is_clear_(observations.size(), true) {
    for (const Located& located : faults) {
      for (const Touch& touch : located.touches) {
        is_clear_[touch.observation] = false;
        if (counts_as_crossing(located, touch) && faults_met_[touch.observation] < 2) ++faults_met_[touch.observation];
      }
    }
  }

  // The observations that cross the fault. If enough of them cross no other fault, only those are returned.
  std::vector<Touch> of(const Located& located) const {
    std::vector<Touch> all;
    std::vector<Touch> own;
    for (const Touch& touch : located.touches) {
      if (!counts_as_crossing(located, touch)) continue;
      all.push_back(touch);
      if (faults_met_[touch.observation] == 1) own.push_back(touch);
    }
    std::set<FlowId> lossy;
    for (const Touch& touch : own) {
      if (observations_[touch.observation].packets.lost > 0) lossy.insert(observations_[touch.observation].flow);
    }
    // A fault that hits only some flows could fit whatever another fault leaves over, so it gets only its own flows.
    return lossy.size() >= kFewestFlowsToConfirm || located.fault.is_selective ? own : all;
  }

  // Packets that share another cable with its lossy flows, and avoid every fault.
  PacketTally beside(const std::vector<Touch>& across) const {
    constexpr std::uint64_t kEnoughPackets = 100'000;
    std::vector<bool> shared(inventory_.port_count());
    for (const Touch& touch : across) {
      const Observation& seen = observations_[touch.observation];
      for (const Crossing& crossing : seen.path->crossings)
        shared[index_of(crossing.arrival)] = shared[index_of(crossing.arrival)] || seen.packets.lost > 0;
    }
    const auto is_shared = [&](const Crossing& each) { return each.certain() && shared[index_of(each.arrival)]; };
    PacketTally packets;
    for (std::size_t i = 0; i < observations_.size() && packets.sent < kEnoughPackets; ++i) {
      if (is_clear_[i] && std::ranges::any_of(observations_[i].path->crossings, is_shared))
        packets += observations_[i].packets;
    }
    return packets;
  }

 private:
  // If a trace went silent at the fault, the flow counts as crossing it only if it lost packets.
  bool counts_as_crossing(const Located& located, const Touch& touch) const {
    return touch.certain() || located.fits.front().is_sprayed || observations_[touch.observation].packets.lost > 0;
  }

  const Inventory& inventory_;
  const std::vector<Observation>& observations_;
  std::vector<std::uint8_t> faults_met_;
  std::vector<bool> is_clear_;
};

// Returns whether the loss remains without the worst round, so that one burst and a stray loss do not confirm a fault.
bool tally_packets(const std::vector<Observation>& observations, const std::vector<Touch>& across, Ratio max_loss,
                   Located& located) {
  LocatedFault& fault = located.fault;
  std::set<FlowId> flows;
  std::set<FlowId> lossy_flows;
  std::map<std::uint32_t, PacketTally> rounds;
  for (const Touch& touch : across) {
    const Observation& seen = observations[touch.observation];
    const bool is_affected = located.affects(touch, seen);
    (is_affected ? fault.affected : fault.unaffected) += seen.packets;
    if (!is_affected) continue;
    rounds[seen.round] += seen.packets;
    flows.insert(seen.flow);
    if (located.shows_in(seen)) lossy_flows.insert(seen.flow);
  }
  fault.flows = flows.size();
  fault.lossy_flows = lossy_flows.size();
  const auto is_lossy = [](const auto& round) { return round.second.lost > 0; };
  fault.reprobed = std::distance(std::ranges::find_if(rounds, is_lossy), rounds.end()) > 1;
  PacketTally worst;
  for (const auto& [round, packets] : rounds) worst = packets.loss() > worst.loss() ? packets : worst;
  const PacketTally rest{fault.affected.sent - worst.sent, fault.affected.lost - worst.lost};
  return rest.lost > 1 && rest.loss().value > max_loss.value / 2;
}

// A full queue delays the packets that it does not drop. A bad cable does not.
std::optional<bool> are_lossy_flows_late(const std::vector<Observation>& observations,
                                         const std::vector<Lateness>& lateness, const std::vector<Touch>& across) {
  std::size_t timed = 0;
  std::size_t late = 0;
  for (const Touch& touch : across) {
    if (lateness.empty() || observations[touch.observation].packets.lost == 0 ||
        lateness[touch.observation] == Lateness::unknown)
      continue;
    ++timed;
    late += lateness[touch.observation] == Lateness::late ? 1 : 0;
  }
  return timed < 2 ? std::nullopt : std::optional(late * 5 >= timed * 3);
}

}  // namespace

LossEvidence gather_evidence(const Inventory& inventory, const std::vector<Observation>& observations,
                             Location location, const std::vector<Lateness>& lateness, Ratio max_loss, Proof proof) {
  LossEvidence evidence{{}, location.background, location.outliers};
  if (location.faults.empty()) return evidence;
  const FlowsAcrossFaults all(inventory, observations, location.faults);
  for (Located& located : location.faults) {
    LocatedFault& fault = located.fault;
    const auto across = all.of(located);
    const bool has_repeated = tally_packets(observations, across, max_loss, located);
    const Fit& worst = *std::ranges::max_element(located.fits, {}, &Fit::rate);
    if (worst.rate <= max_loss.value || fault.lossy_flows == 0 ||
        (fault.affected.loss() <= max_loss && !worst.is_sprayed && !fault.is_selective))
      continue;
    const auto late = are_lossy_flows_late(observations, lateness, across);
    fault.is_queued = late == true;
    fault.uneven = fault.is_selective && worst.rate < kLeastRateOfABlackHole && late != false;
    const std::size_t fewest_recorded = fault.is_selective || fault.only_to ? 3 : 2;
    const bool is_proved = proof == Proof::repeated ? has_repeated && fault.lossy_flows >= kFewestFlowsToConfirm
                                                    : fault.lossy_flows >= fewest_recorded;
    fault.beside = all.beside(across);
    test_prediction(inventory, observations, across, proof, located);
    fault.confirmed = is_proved && !fault.uneven && !fault.is_queued && fault.prediction != Prediction::failed;
    evidence.faults.push_back(std::move(fault));
  }
  return evidence;
}

}  // namespace starctl
