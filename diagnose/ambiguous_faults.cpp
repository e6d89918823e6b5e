#include <algorithm>
#include <map>

#include "diagnose/assessment_steps.h"
#include "diagnose/fault_evidence.h"

namespace starctl {
namespace {

constexpr std::uint64_t kMinLossVisibleInCounters = 20;
constexpr std::size_t kMinFlowsPerLeaf = 8;
constexpr std::size_t kMinFaultsToBlameLeaf = 3;

bool has_failed(const LocatedFault& fault, FlowId flow) { return std::ranges::binary_search(fault.failed_flows, flow); }

// If the leaf's counters show that it never sent the packets, the leaf lost them and not the host's cable.
void weigh_unsent_packets(const Inventory& inventory, const SweepEvidence& sweep,
                          const std::vector<Observation>& observations, LocatedFault& fault) {
  if (!fault.only_towards || !inventory.owner(*fault.only_towards).is_host() || fault.is_queued) return;
  const PortId to = *fault.only_towards;
  const DeviceId leaf = inventory.device_at(peer_of(to));
  std::map<std::uint32_t, PacketTally> rounds;
  for (const Observation& seen : observations) {
    if (seen.path->destination() == to) rounds[seen.round] += seen.packets;
  }
  const bool is_unsent = std::ranges::any_of(rounds, [&](const auto& round) {
    const auto [sent, lost] = round.second;
    const auto window = traffic_around(sweep, leaf, round.first);
    const auto left = window ? window->rise(peer_of(to), LinkCounter::sent_packets) : std::nullopt;
    return left && lost >= kMinLossVisibleInCounters && 4 * lost > sent && *left < sent - lost / 2;
  });
  if (!is_unsent) return;
  const Part cable = std::exchange(fault.suspect.part, leaf);
  std::erase_if(fault.alternatives, [&](const Suspect& each) { return each.part == Part(leaf); });
  admit_alternative(cable, fault);
  fault.only_towards.reset();
  fault.only_to = inventory.device_at(to);
  fault.only_to_port = to;
  fault.is_ambiguous = true;
}

// If leaf A drops traffic to leaf B, that looks the same as B dropping traffic from A.
void weigh_filter_on_source(const Inventory& inventory, const std::vector<Observation>& observations,
                            LocatedFault& fault) {
  if (!fault.only_to || inventory[*fault.only_to].is_host()) return;
  const bool starts_there = std::ranges::all_of(observations, [&](const Observation& seen) {
    return !has_failed(fault, seen.flow) || fault.suspect.part == Part(first_leaf_of(inventory, *seen.path));
  });
  if (!starts_there) return;
  admit_alternative(*fault.only_to, fault);
  fault.is_ambiguous = true;
}

// Loss at a leaf looks like loss on its one or two uplinks, unless flows between the leaf's own hosts lose packets too.
void weigh_few_uplinks(const Inventory& inventory, const std::vector<Observation>& observations, LocatedFault& fault) {
  const auto* leaf = std::get_if<DeviceId>(&fault.suspect.part);
  if (leaf == nullptr || fault.only_to || inventory[*leaf].role != Role::leaf) return;
  std::set<CableId> uplinks;
  for (const Observation& seen : observations) {
    if (!has_failed(fault, seen.flow)) continue;
    if (first_leaf_of(inventory, *seen.path) == last_leaf_of(inventory, *seen.path)) return;
    for (const Crossing& crossing : seen.path->crossings) {
      const bool is_its_own =
          inventory.device_at(crossing.arrival) == *leaf || inventory.device_at(peer_of(crossing.arrival)) == *leaf;
      if (is_its_own && inventory.is_uplink(cable_of(crossing.arrival))) uplinks.insert(cable_of(crossing.arrival));
    }
  }
  if (uplinks.size() > 2) return;
  for (const CableId uplink : uplinks) admit_alternative(uplink, fault);
}

// For each leaf, its incoming or outgoing flows, if at least 90% of them lose packets.
std::map<DeviceId, std::set<FlowId>> flows_lost_on_every_uplink(const Inventory& inventory,
                                                                const std::vector<Observation>& observations) {
  std::map<std::pair<DeviceId, bool>, std::map<FlowId, bool>> has_lost;
  for (const Observation& seen : observations) {
    const DeviceId from = first_leaf_of(inventory, *seen.path);
    const DeviceId to = last_leaf_of(inventory, *seen.path);
    if (from == to) continue;
    has_lost[{from, false}][seen.flow] |= seen.packets.lost > 0;
    has_lost[{to, true}][seen.flow] |= seen.packets.lost > 0;
  }
  std::map<DeviceId, std::set<FlowId>> by_leaf;
  for (const auto& [side, flows] : has_lost) {
    const auto lossy =
        static_cast<std::size_t>(std::ranges::count_if(flows, [](const auto& each) { return each.second; }));
    if (flows.size() < kMinFlowsPerLeaf || 10 * lossy < 9 * flows.size()) continue;
    for (const auto& [flow, lost] : flows) by_leaf[side.first].insert(flow);
  }
  return by_leaf;
}

LocatedFault as_one_fault_of(DeviceId leaf, const std::vector<LocatedFault>& parts) {
  LocatedFault whole{.suspect = {leaf, kMostWhileUntested}, .only_large = true, .is_ambiguous = true};
  std::set<FlowId> failed;
  for (const LocatedFault& part : parts) {
    whole.alternatives.push_back({part.suspect.part, (1 - kMostWhileUntested) / static_cast<double>(parts.size())});
    whole.only_large = whole.only_large && part.only_large;
    whole.flows += part.flows;
    whole.lossy_flows += part.lossy_flows;
    whole.new_lossy_flows += part.new_lossy_flows;
    whole.affected += part.affected;
    whole.reprobed = whole.reprobed || part.reprobed;
    whole.confirmed = whole.confirmed || part.confirmed;
    whole.may_be_a_queue = whole.may_be_a_queue || part.may_be_a_queue;
    if (part.prediction == Prediction::held) whole.prediction = Prediction::held;
    failed.insert(part.failed_flows.begin(), part.failed_flows.end());
  }
  whole.failed_flows.assign(failed.begin(), failed.end());
  return whole;
}

// Two uplinks may fail together. If three or more faults cover all of a leaf's flows, the leaf is more likely.
void weigh_whole_leaves(const Inventory& inventory, const std::vector<Observation>& observations,
                        std::vector<LocatedFault>& faults) {
  for (const auto& entry : flows_lost_on_every_uplink(inventory, observations)) {
    const DeviceId leaf = entry.first;
    const auto is_unrelated = [&](const LocatedFault& fault) {
      const auto own =
          std::ranges::count_if(fault.failed_flows, [&](FlowId flow) { return entry.second.contains(flow); });
      return !is_in_switch_fabric(inventory, fault.suspect.part) || fault.suspect.part == Part(leaf) ||
             fault.is_queued || 10 * own <= 9 * std::ssize(fault.failed_flows);
    };
    const auto first = std::stable_partition(faults.begin(), faults.end(), is_unrelated);
    std::vector<LocatedFault> shared(first, faults.end());
    if (shared.size() >= kMinFaultsToBlameLeaf) {
      faults.erase(first, faults.end());
      faults.push_back(as_one_fault_of(leaf, shared));
    } else if (shared.size() > 1) {
      std::for_each(first, faults.end(), [&](LocatedFault& fault) {
        admit_alternative(leaf, fault);
        fault.is_ambiguous = true;
      });
    }
  }
}

}  // namespace

void weigh_ambiguous_faults(const Inventory& inventory, const SweepEvidence& sweep,
                            const std::vector<Observation>& observations, std::vector<LocatedFault>& faults) {
  for (LocatedFault& fault : faults) {
    weigh_few_uplinks(inventory, observations, fault);
    weigh_filter_on_source(inventory, observations, fault);
    weigh_unsent_packets(inventory, sweep, observations, fault);
  }
  if (faults.size() > 1) weigh_whole_leaves(inventory, observations, faults);
}

}  // namespace starctl
