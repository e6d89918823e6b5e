#include "diagnose/prediction.h"

#include <algorithm>
#include <cmath>

namespace starctl {
namespace {

constexpr double kOddsOfNoneOfThese = 1 / kMostWhileUntested - 1;
// A wrong suspect lies on about one in so many of the flows that the real cause harms.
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
                                          const std::vector<Touch>& witnesses, const Located& located) {
  std::map<FlowId, FlowAcross> flows;
  for (const Touch& touch : witnesses) {
    const Observation& seen = observations[touch.observation];
    if (!located.harms(touch, seen)) continue;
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
struct Companion {
  Part part;
  double chance = 1;  // that the lossy flows would all cross it if only the suspect mattered
};

std::optional<Companion> find_companion(const Inventory& inventory, const std::map<FlowId, FlowAcross>& flows,
                                        const std::vector<const Path*>& lossy, const LocatedFault& fault) {
  std::set<Part> parts{inventory.device_at(lossy.front()->source())};
  for (const Crossing& crossing : lossy.front()->crossings)
    parts.insert({cable_of(crossing.arrival), inventory.device_at(crossing.arrival)});
  std::optional<Companion> least_likely;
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
                     const std::vector<Touch>& witnesses, Proof proof, Located& located) {
  LocatedFault& fault = located.fault;
  const auto flows = flows_across(observations, witnesses, located);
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

  const auto companion = find_companion(inventory, flows, lossy, fault);
  // Which flows a fault spares can be told from a missing route elsewhere only by the switches that they pass.
  const auto is_traced = [&](const Path* path) { return names_every_switch(inventory, *path); };
  const bool knows_enough = !fault.is_selective || std::ranges::count_if(lossy, is_traced) > 1;
  const bool spares_flows_beside = fault.beside.sent > 0 && fault.beside.loss().value < fault.affected.loss().value / 2;
  if (companion && companion->chance < kTooRareForChance) {
    fault.prediction = Prediction::failed;
    fault.only_with = companion->part;
  } else if (!companion && knows_enough && spares_flows_beside &&
             (proof == Proof::recorded || fault.new_lossy_flows >= kFewestNewFlows)) {
    fault.prediction = Prediction::held;
  }
  if (fault.prediction != Prediction::held) return limit_confidence(kMostWhileUntested, fault);
  if (proof == Proof::repeated)
    limit_confidence(1 / (1 + kOddsOfNoneOfThese / std::pow(kEvidenceOfANewFlow, fault.new_lossy_flows)), fault);
}

}  // namespace starctl
