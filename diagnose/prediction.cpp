// Tests a suspect before it is trusted. The loss model does not know every kind of fault, and its best fit to an
// unknown kind is a healthy part, often with 99.9% confidence. So the confidence is limited to 80% until three
// predictions hold:
// 1. Flows that cross the suspect lose packets, whatever else they cross. If all lossy flows also share a second part,
//    which other flows avoid, then the suspect alone is not the cause. The test fails if chance would do that under 1%.
// 2. Flows that avoid the suspect, but share other cables with its flows, lose less than half as much.
// 3. At least two new flows lose packets in a later round. The suspect was not fitted to these flows, so each makes an
//    unknown cause eight times less likely. Recorded probes cannot try new flows, and skip this step.
#include "diagnose/prediction.h"

#include <algorithm>
#include <cmath>

namespace starctl {
namespace {

constexpr double kOddsOfNoneOfThese = 1 / kMostWhileUntested - 1;
// A wrong suspect is crossed by about one in this many of the flows that the real cause affects.
constexpr double kEvidenceOfANewFlow = 8;
constexpr std::size_t kFewestNewFlows = 2;
constexpr double kLossesThatWouldShow = 3;
constexpr double kTooRareForChance = 0.01;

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
      if (!flow.first_loss && !fault.is_selective && expected_losses < kLossesThatWouldShow) continue;
      ++(share_through(inventory, *flow.path, part) > 0 ? with : without);
    }
    const double chance = std::pow(with / (with + without), static_cast<double>(lossy.size()));
    if (without > 0 && (!least_likely || chance < least_likely->chance)) least_likely = {part, chance};
  }
  return least_likely;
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

void test_prediction(const Inventory& inventory, const std::vector<Observation>& observations,
                     const std::vector<Touch>& across, Proof proof, Located& located) {
  LocatedFault& fault = located.fault;
  const auto flows = flows_across(observations, across, located);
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
    limit_confidence(1 / (1 + kOddsOfNoneOfThese / std::pow(kEvidenceOfANewFlow, fault.new_lossy_flows)), fault);
}

}  // namespace starctl
