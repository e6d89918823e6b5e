#include <algorithm>

#include "diagnose/assessment_steps.h"
#include "diagnose/fault_evidence.h"

namespace starctl {
namespace {

// A healthy host reorders a packet now and then, when it moves a process between cores.
constexpr double kLeastShareDisordered = 0.005;
constexpr std::uint64_t kFewestDisordered = 10;

PacketCount count_of(Disorder kind, const ArrivalPattern& pattern) {
  if (kind == Disorder::lateness) return pattern.late;
  return kind == Disorder::reordering ? pattern.reordered : pattern.duplicates;
}

std::vector<Observation> disordered_as_lost(const Inventory& inventory, const std::vector<Observation>& observations,
                                            Disorder kind) {
  std::vector<Observation> all;
  for (const Observation& seen : observations) {
    const std::uint64_t arrived = seen.packets.sent - seen.packets.lost;
    // Adaptive routing reorders by design.
    if (arrived == 0 || (kind == Disorder::reordering && inventory.plane_of(seen.path->destination()).is_adaptive()))
      continue;
    const std::uint64_t affected = count_of(kind, *seen.pattern);
    all.emplace_back(seen).packets = {arrived, std::min(affected, arrived)};
  }
  return all;
}

struct DisorderTally {
  PacketTally packets;
  std::set<FlowId> flows;  // that it affects
  std::set<std::uint32_t> rounds;
  std::set<std::uint32_t> affected_rounds;
};

DisorderTally tally_disorder(const Located& located, const std::vector<Observation>& counted) {
  DisorderTally tally;
  for (const Touch& touch : located.touches) {
    const Observation& seen = counted[touch.observation];
    if (!located.affects(touch, seen) || (!touch.certain() && seen.packets.lost == 0)) continue;
    tally.packets += seen.packets;
    tally.rounds.insert(seen.round);
    if (seen.packets.lost == 0) continue;
    tally.flows.insert(seen.flow);
    tally.affected_rounds.insert(seen.round);
  }
  return tally;
}

// If every path reorders packets, the model blames the busiest switches, although they are no worse than the rest.
bool is_as_common_elsewhere(const Located& located, const std::vector<Observation>& counted, Ratio share) {
  std::vector<bool> crosses(counted.size());
  for (const Touch& touch : located.touches) crosses[touch.observation] = true;
  std::size_t others = 0;
  std::size_t as_bad = 0;
  for (std::size_t i = 0; i < counted.size(); ++i) {
    if (crosses[i]) continue;
    ++others;
    as_bad += 2 * counted[i].packets.loss().value >= share.value ? 1 : 0;
  }
  return 4 * as_bad > 3 * others;
}

}  // namespace

std::vector<LocatedDisorder> find_disorders(const Inventory& inventory, const std::vector<Observation>& observations) {
  std::vector<LocatedDisorder> disorders;
  for (const Disorder kind : {Disorder::reordering, Disorder::duplication, Disorder::lateness}) {
    const auto counted = disordered_as_lost(inventory, observations, kind);
    for (Located& located : locate_loss(inventory, counted).faults) {
      const auto [packets, flows, rounds, affected_rounds] = tally_disorder(located, counted);
      if (packets.lost < kFewestDisordered || packets.loss().value < kLeastShareDisordered || flows.size() < 2 ||
          (kind != Disorder::lateness && is_as_common_elsewhere(located, counted, packets.loss())))
        continue;
      // Do not report lateness if it only repeats a reordering, or if it was seen in just one of several rounds.
      const bool is_reported = std::ranges::any_of(
          disorders, [&](const LocatedDisorder& each) { return each.suspect.part == located.fault.suspect.part; });
      if (kind == Disorder::lateness && (is_reported || (rounds.size() > 1 && affected_rounds.size() < 2))) continue;
      limit_confidence(kMostWhileUntested, located.fault);
      disorders.push_back(
          {kind, located.fault.suspect, located.fault.alternatives, packets.sent, packets.lost, rounds.size() > 1});
    }
  }
  return disorders;
}

}  // namespace starctl
