#include "diagnose/adaptive.h"

#include <algorithm>
#include <map>
#include <set>

#include "devices/switches/port_rises.h"
#include "diagnose/assessment.h"

namespace starctl {
namespace {

// Errors on a trunk, and loss among the flows that may cross it, could be two faults.
constexpr double kCountedFault = 0.95;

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
  if (const auto* cable = std::get_if<CableId>(&part)) return planes.contains(inventory[*cable].plane);
  const auto ports = inventory.ports_of(std::get<DeviceId>(part));
  return !ports.empty() && planes.contains(inventory[cable_of(ports.front())].plane);
}

}  // namespace

void add_port_counts(const SweepGround& ground, const ClusterFacts& facts, const std::vector<Observation>& observations,
                     FabricFacts& fabric) {
  const Inventory& inventory = ground.inventory();
  const PortRises rises = port_rises(inventory, ground.scope(), facts, Look::sweep_start, Look::sweep_end);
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
    if (!inventory.is_trunk(cable) || !inventory.plane_of(a).is_adaptive() || !to_a || !to_b) continue;
    fabric.cables[i].counted = {*to_a, *to_b};
    fabric.cables[i].may_have_lost =
        std::max(maybe_across[a].loss(), maybe_across[b].loss()) > fabric.settings.max_loss;
    const PortId worse = to_a->errors >= to_b->errors ? a : b;
    const std::uint64_t errors = std::max(to_a->errors, to_b->errors);
    if (errors < 2 || maybe_across[worse].loss() <= fabric.settings.max_loss) continue;
    counted_faults.push_back({.suspect = {cable, kCountedFault},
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

}  // namespace starctl
