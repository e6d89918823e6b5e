#include <algorithm>

#include "devices/switches/fabric_survey.h"
#include "diagnose/assessment_steps.h"

namespace starctl {
namespace {

// The confidence is below 1 because the errors on a link and the loss of its flows could be two different faults.
constexpr double kNamedByErrors = 0.95;

std::optional<std::uint64_t> rise_in_sweep(const Inventory& inventory, const SweepEvidence& sweep, PortId port,
                                           LinkCounter which) {
  const auto readings = sweep.traffic.find(inventory.device_at(port));
  if (readings == sweep.traffic.end()) return std::nullopt;
  return rise_between(readings->second.front(), readings->second.back(), port, which);
}

struct LikelyTraffic {
  std::map<FlowId, double> shares;
  double packets = 0;
  std::uint64_t lost = 0;  // by all flows that may cross

  double flows() const {
    double sum = 0;
    for (const auto& [flow, share] : shares) sum += share;
    return sum;
  }
};

void name_by_errors(const Inventory& inventory, const SweepEvidence& sweep, LocatedFault& fault) {
  if (fault.alternatives.empty() || !fault.confirmed) return;
  auto suspects = fault.alternatives;
  suspects.push_back(fault.suspect);
  std::vector<std::pair<PortId, std::uint64_t>> erring;
  for (const Suspect& suspect : suspects) {
    const auto* cable = std::get_if<CableId>(&suspect.part);
    if (cable == nullptr) continue;
    const auto [a, b] = ends_of(*cable);
    const std::uint64_t at_a = rise_in_sweep(inventory, sweep, a, LinkCounter::errors).value_or(0);
    const std::uint64_t at_b = rise_in_sweep(inventory, sweep, b, LinkCounter::errors).value_or(0);
    if (2 * (at_a + at_b) >= fault.affected.lost) erring.emplace_back(at_a >= at_b ? a : b, std::max(at_a, at_b));
  }
  if (erring.size() != 1) return;
  fault.suspect = {cable_of(erring.front().first), kNamedByErrors};
  fault.alternatives.clear();
  fault.only_towards = erring.front().first;
  fault.counted_errors = erring.front().second;
}

std::optional<CountedTraffic> counted_towards(const PortRises& rises, PortId arrival) {
  const auto rise = [&](PortId port, LinkCounter which) {
    const bool was_read = rises.contains(port) && rises.at(port).contains(which);
    return was_read ? std::optional(rises.at(port).at(which)) : std::nullopt;
  };
  const auto bytes = rise(peer_of(arrival), LinkCounter::sent_bytes);
  const auto errors = rise(arrival, LinkCounter::errors);
  if (!bytes || !errors) return std::nullopt;
  return CountedTraffic{*bytes, *errors + rise(arrival, LinkCounter::uncorrectable).value_or(0)};
}

bool is_within_switches(const Inventory& inventory, const Part& part, const std::set<PlaneId>& planes) {
  if (!is_in_switch_fabric(inventory, part)) return false;
  const auto ports = ports_of_part(inventory, part);
  return !ports.empty() && planes.contains(inventory[cable_of(ports.front())].plane);
}

}  // namespace

void add_port_counts(const SweepScope& sweep_scope, const ClusterFacts& facts,
                     const std::vector<Observation>& observations, FabricFacts& fabric) {
  const Inventory& inventory = sweep_scope.inventory();
  const PortRises rises = port_rises(inventory, sweep_scope.scope(), facts, ReadKind::sweep_start, ReadKind::sweep_end);
  if (rises.empty()) return;
  auto of_hosts = fabric.faults;
  std::erase_if(of_hosts,
                [&](const LocatedFault& fault) { return is_in_switch_fabric(inventory, fault.suspect.part); });
  std::map<PortId, PacketTally> maybe_across;
  for (const Observation& seen : observations) {
    if (crosses_fault(inventory, *seen.path, of_hosts)) continue;
    for (const Crossing& crossing : seen.path->crossings) maybe_across[crossing.arrival] += seen.packets;
  }
  std::vector<LocatedFault> counted_faults;
  std::set<PlaneId> explained;
  for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
    const auto cable = id_at<CableId>(i);
    const auto [a, b] = ends_of(cable);
    const auto to_a = counted_towards(rises, a);
    const auto to_b = counted_towards(rises, b);
    if (!inventory.is_uplink(cable) || !inventory.plane_of(a).is_adaptive() || !to_a || !to_b) continue;
    fabric.cables[i].counted = {*to_a, *to_b};
    fabric.cables[i].may_have_lost =
        std::max(maybe_across[a].loss(), maybe_across[b].loss()) > fabric.settings.max_loss;
    const PortId worse = to_a->errors >= to_b->errors ? a : b;
    const std::uint64_t errors = std::max(to_a->errors, to_b->errors);
    if (errors < 2 || maybe_across[worse].loss() <= fabric.settings.max_loss) continue;
    counted_faults.push_back({.suspect = {cable, kNamedByErrors},
                              .only_towards = worse,
                              .affected = maybe_across[worse],
                              .confirmed = true,
                              .counted_errors = errors});
    explained.insert(inventory[cable].plane);
  }
  std::erase_if(fabric.faults, [&](const LocatedFault& fault) {
    return is_within_switches(inventory, fault.suspect.part, explained);
  });
  fabric.faults.insert(fabric.faults.end(), counted_faults.begin(), counted_faults.end());
}

void add_bundle_counts(const SweepScope& sweep_scope, const SweepEvidence& sweep,
                       const std::vector<Observation>& observations, FabricFacts& fabric) {
  const Inventory& inventory = sweep_scope.inventory();
  for (LocatedFault& fault : fabric.faults) name_by_errors(inventory, sweep, fault);
  std::map<PortId, LikelyTraffic> likely;
  for (const Observation& seen : observations) {
    if (crosses_fault(inventory, *seen.path, fabric.faults)) continue;
    for (const Crossing& crossing : seen.path->crossings) {
      const CableId cable = cable_of(crossing.arrival);
      if (fabric.covered(cable) || !inventory.is_uplink(cable) || inventory.plane_of(crossing.arrival).is_adaptive())
        continue;
      LikelyTraffic& traffic = likely[crossing.arrival];
      traffic.shares[seen.flow] = crossing.share;
      traffic.packets += crossing.share * static_cast<double>(seen.packets.sent);
      traffic.lost += seen.packets.lost;
    }
  }
  const auto counted_towards = [&](PortId arrival) -> std::optional<CountedTraffic> {
    const auto traffic = likely.find(arrival);
    auto bytes = rise_in_sweep(inventory, sweep, peer_of(arrival), LinkCounter::sent_bytes);
    if (!bytes) bytes = rise_in_sweep(inventory, sweep, arrival, LinkCounter::received_bytes);
    if (traffic == likely.end() || !bytes) return std::nullopt;
    const bool has_had_its_share =
        traffic->second.flows() >= kFlowsThatReachAMember && traffic->second.packets >= fabric.settings.packets;
    if (!has_had_its_share && !fabric.enough(fabric.towards(arrival))) return std::nullopt;
    return CountedTraffic{*bytes, rise_in_sweep(inventory, sweep, arrival, LinkCounter::errors).value_or(0)};
  };
  for (const auto& [arrival, traffic] : likely) {
    const auto [a, b] = ends_of(cable_of(arrival));
    const auto to_a = counted_towards(a);
    const auto to_b = counted_towards(b);
    if (!to_a || !to_b) continue;
    CableMeasurement& cable = fabric.cables[index_of(cable_of(arrival))];
    cable.counted = {*to_a, *to_b};
    cable.may_have_lost |= static_cast<double>(traffic.lost) > fabric.settings.max_loss.value * traffic.packets;
  }
}

}  // namespace starctl
