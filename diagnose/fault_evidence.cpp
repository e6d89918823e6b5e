#include "diagnose/fault_evidence.h"

#include <algorithm>
#include <cmath>

namespace starctl {

namespace {

constexpr std::size_t kFewestFlowsToConfirm = 4;
constexpr double kLeastRateOfABlackHole = 0.9;
constexpr double kOddsOfUnknownCause = 1 / kMostWhileUntested - 1;
// A wrong suspect is crossed by about one in this many of the flows that the real cause affects.
constexpr double kEvidenceOfANewFlow = 8;
constexpr std::size_t kFewestNewFlows = 2;
constexpr double kMinExpectedLosses = 3;  // a clean flow is evidence only if it should have lost this many
constexpr double kTooRareForChance = 0.01;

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
    std::set<FlowId> lossy;
    for (const Touch& touch : located.touches) {
      if (!counts_as_crossing(located, touch)) continue;
      all.push_back(touch);
      if (faults_met_[touch.observation] != 1) continue;
      own.push_back(touch);
      if (observations_[touch.observation].packets.lost > 0) lossy.insert(observations_[touch.observation].flow);
    }
    // A fault that drops only some flows could fit any loss left by another fault, so shared flows never count for it.
    return lossy.size() >= kFewestFlowsToConfirm || located.fault.is_selective ? own : all;
  }

  // The control group: packets that share a cable with the suspect's lossy flows, but cross no fault.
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

// Adds up the packets. Returns whether loss remains without the worst round: one burst must not confirm a fault.
bool tally_packets(const std::vector<Observation>& observations, const std::vector<Touch>& across, Ratio max_loss,
                   Located& located) {
  LocatedFault& fault = located.fault;
  std::map<std::uint32_t, PacketTally> rounds;
  for (const Touch& touch : across) {
    const Observation& seen = observations[touch.observation];
    const bool is_affected = located.affects(touch, seen);
    (is_affected ? fault.affected : fault.unaffected) += seen.packets;
    if (is_affected) rounds[seen.round] += seen.packets;
  }
  const auto is_lossy = [](const auto& round) { return round.second.lost > 0; };
  fault.reprobed = std::distance(std::ranges::find_if(rounds, is_lossy), rounds.end()) > 1;
  PacketTally worst;
  for (const auto& [round, packets] : rounds) worst = packets.loss() > worst.loss() ? packets : worst;
  const PacketTally rest{fault.affected.sent - worst.sent, fault.affected.lost - worst.lost};
  return rest.lost > 1 && rest.loss().value > max_loss.value / 2;
}

// A full queue delays the packets that it does not drop; a bad cable does not. True if 60% of the lossy flows are late.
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

struct FlowAcross {
  const Path* path = nullptr;
  PacketTally packets;
  std::optional<std::uint32_t> first_loss;
};

std::map<FlowId, FlowAcross> flows_across(const std::vector<Observation>& observations,
                                          const std::vector<Touch>& across, const Located& located) {
  std::map<FlowId, FlowAcross> flows;
  for (const Touch& touch : across) {
    const Observation& seen = observations[touch.observation];
    if (!located.affects(touch, seen)) continue;
    FlowAcross& flow = flows[seen.flow];
    flow.path = seen.path;
    flow.packets += seen.packets;
    if (located.shows_in(seen)) flow.first_loss = std::min(seen.round, flow.first_loss.value_or(seen.round));
  }
  return flows;
}

bool names_every_switch(const Inventory& inventory, const Path& path) {
  return std::ranges::all_of(path.crossings, [&](const Crossing& each) {
    return each.certain() || surely_crosses(inventory, path, inventory.device_at(each.arrival));
  });
}

// A second part that every lossy flow crosses, although other flows across the suspect avoid it.
struct SharedPart {
  Part part;
  double chance = 1;  // that the lossy flows would all cross it if only the suspect mattered
};

std::optional<SharedPart> find_shared_part(const Inventory& inventory, const std::map<FlowId, FlowAcross>& flows,
                                           const std::vector<const Path*>& lossy, const LocatedFault& fault) {
  std::set<Part> parts{inventory.device_at(lossy.front()->source())};
  for (const Crossing& crossing : lossy.front()->crossings)
    parts.insert({cable_of(crossing.arrival), inventory.device_at(crossing.arrival)});
  std::optional<SharedPart> least_likely;
  for (const Part& part : parts) {
    const auto crosses = [&](const Path* path) { return surely_crosses(inventory, *path, part); };
    if (part == fault.suspect.part || !std::ranges::all_of(lossy, crosses)) continue;
    double with = 0;
    double without = 0;
    for (const auto& [id, flow] : flows) {
      const double expected_losses = fault.affected.loss().value * static_cast<double>(flow.packets.sent);
      if (!flow.first_loss && !fault.is_selective && expected_losses < kMinExpectedLosses) continue;
      ++(share_through(inventory, *flow.path, part) > 0 ? with : without);
    }
    const double chance = std::pow(with / (with + without), static_cast<double>(lossy.size()));
    if (without > 0 && (!least_likely || chance < least_likely->chance)) least_likely = {part, chance};
  }
  return least_likely;
}

// Tests a suspect before it is trusted. The loss model does not know every kind of fault, and its best fit to an
// unknown kind is a healthy part, often with 99.9% confidence. So the confidence is limited to 80% until three
// predictions hold:
// 1. Flows that cross the suspect lose packets, whatever else they cross. If all lossy flows also share a second part,
//    which other flows avoid, then the suspect alone is not the cause. The test fails if chance would do that under 1%.
// 2. Flows that avoid the suspect, but share other cables with its flows, lose less than half as much.
// 3. At least two new flows lose packets in a later round. The suspect was not fitted to these flows, so each makes an
//    unknown cause eight times less likely. Recorded probes cannot try new flows, and skip this step.
void test_prediction(const Inventory& inventory, const std::map<FlowId, FlowAcross>& flows, Proof proof,
                     LocatedFault& fault) {
  std::vector<const Path*> lossy;
  std::multiset<std::uint32_t> first_losses;
  for (const auto& [id, flow] : flows) {
    if (!flow.first_loss) continue;
    lossy.push_back(flow.path);
    first_losses.insert(*flow.first_loss);
    fault.failed_flows.push_back(id);
  }
  if (lossy.empty()) return limit_confidence(kMostWhileUntested, fault);
  fault.new_lossy_flows = first_losses.size() - first_losses.count(*first_losses.begin());

  const auto shared = find_shared_part(inventory, flows, lossy, fault);
  // A fault that hits only some flows looks like a missing route elsewhere, unless traces name every switch.
  const auto is_traced = [&](const Path* path) { return names_every_switch(inventory, *path); };
  const bool knows_enough = !fault.is_selective || std::ranges::count_if(lossy, is_traced) > 1;
  const bool spares_flows_beside = fault.beside.sent > 0 && fault.beside.loss().value < fault.affected.loss().value / 2;
  if (shared && shared->chance < kTooRareForChance) {
    fault.prediction = Prediction::failed;
    fault.only_with = shared->part;
  } else if (!shared && knows_enough && spares_flows_beside &&
             (proof == Proof::recorded || fault.new_lossy_flows >= kFewestNewFlows)) {
    fault.prediction = Prediction::held;
  }
  if (fault.prediction != Prediction::held) return limit_confidence(kMostWhileUntested, fault);
  if (proof == Proof::repeated)
    limit_confidence(1 / (1 + kOddsOfUnknownCause / std::pow(kEvidenceOfANewFlow, fault.new_lossy_flows)), fault);
}

}  // namespace

void limit_confidence(double most, LocatedFault& fault) {
  if (fault.suspect.probability <= most) return;
  for (Suspect& other : fault.alternatives) other.probability *= most / fault.suspect.probability;
  fault.suspect.probability = most;
}

void admit_alternative(const Part& part, LocatedFault& fault) {
  limit_confidence(kMostWhileUntested, fault);
  if (std::ranges::count(fault.alternatives, part, &Suspect::part) == 0)
    fault.alternatives.push_back({part, 1 - kMostWhileUntested});
}

std::vector<LocatedFault> gather_evidence(const Inventory& inventory, const std::vector<Observation>& observations,
                                          std::vector<Located> found, const std::vector<Lateness>& lateness,
                                          Ratio max_loss, Proof proof) {
  if (found.empty()) return {};
  std::vector<LocatedFault> faults;
  const FlowsAcrossFaults all(inventory, observations, found);
  for (Located& located : found) {
    LocatedFault& fault = located.fault;
    const auto across = all.of(located);
    const bool has_repeated = tally_packets(observations, across, max_loss, located);
    const auto flows = flows_across(observations, across, located);
    fault.flows = flows.size();
    fault.lossy_flows =
        std::ranges::count_if(flows, [](const auto& each) { return each.second.first_loss.has_value(); });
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
    test_prediction(inventory, flows, proof, fault);
    fault.confirmed = is_proved && !fault.uneven && !fault.is_queued && fault.prediction != Prediction::failed;
    faults.push_back(std::move(fault));
  }
  return faults;
}

}  // namespace starctl
