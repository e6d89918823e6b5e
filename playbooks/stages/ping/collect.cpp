#include <map>
#include <set>

#include "core/escape.h"
#include "core/text.h"
#include "inventory/topology.h"
#include "playbooks/stages/collection.h"
#include "playbooks/stages/ping/stage.h"
#include "probes/load/pairings.h"
#include "probes/path_finder.h"

namespace starctl {
namespace {

Result<std::vector<PortId>> ports_named_by(const Inventory& inventory, const Scope& scope, const std::string& target) {
  std::vector<PortId> ports;
  if (const auto device = inventory.find_device(percent_decode(target))) {
    ports.assign(inventory.ports_of(*device).begin(), inventory.ports_of(*device).end());
  } else if (!contains(target, ":")) {
    return Error{fmt::format("there is no device '{}'{}", target, did_you_mean(target, inventory.device_names()))};
  } else if (const auto port = find_target_port(inventory, target)) {
    ports = {*port};
  } else {
    return port.error();
  }
  if (!ports.empty() && !(inventory.owner(ports.front()).is_host() && inventory.owner(ports.front()).has_login()))
    return Error{target + " has no agent to probe from",
                 "Name ports of hosts; `starctl probe links` reads a switch's."};
  std::erase_if(ports, [&](PortId port) { return !scope.has(cable_of(port)); });
  if (ports.empty()) return Error{target + " has no cable in the selection"};
  return ports;
}

std::vector<std::pair<PortId, PortId>> pairs_on_rails(const Cluster& cluster) {
  std::vector<PortId> ports;
  for (const DeviceId host : cluster.hosts) {
    for (const PortId port : cluster.inventory.ports_of(host)) {
      if (cluster.scope.has(cable_of(port))) ports.push_back(port);
    }
  }
  std::vector<std::pair<PortId, PortId>> pairs;
  for (const auto& rail : rails_among(cluster.inventory, ports)) {
    for (std::size_t to = 0; to < rail.size(); ++to) {
      for (std::size_t from = 0; from < to; ++from) {
        if (cluster.inventory.device_at(rail[from]) != cluster.inventory.device_at(rail[to]))
          pairs.emplace_back(rail[from], rail[to]);
      }
    }
  }
  return pairs;
}

// A host without a port stands for its first port that shares a rail with the other end.
Result<std::pair<PortId, PortId>> find_ping_ends(const Inventory& inventory, const Scope& scope,
                                                 const PingStage& settings) {
  const auto sources = ports_named_by(inventory, scope, settings.from);
  const auto destinations = sources ? ports_named_by(inventory, scope, settings.to) : sources;
  if (!destinations) return destinations.error();
  for (const bool on_one_rail : {true, false}) {
    for (const PortId from : *sources) {
      for (const PortId to : *destinations) {
        if (inventory[cable_of(from)].plane == inventory[cable_of(to)].plane &&
            inventory[from].device != inventory[to].device &&
            (!on_one_rail || inventory[from].name == inventory[to].name))
          return std::pair(from, to);
      }
    }
  }
  return Error{fmt::format("{} and {} are not ports of two hosts on one plane", settings.from, settings.to)};
}

// Traces a few flows each way between the ports, and counts probes on those.
bool ping(const Cluster& cluster, const PingStage& settings, Prober& prober) {
  const Inventory& inventory = cluster.inventory;
  const auto pairs = settings.is_of_all_pairs() ? pairs_on_rails(cluster)
                                                : std::vector{*find_ping_ends(inventory, cluster.scope, settings)};
  std::set<PortId> ports;
  for (const auto& [from, to] : pairs) ports.insert({from, to});
  const SweepEvidence& sweep = cluster.facts.sweep;
  if (!prober.listen({ports.begin(), ports.end()})) return false;
  const auto listens = [&](PortId port) { return sweep.ports.contains(port) && sweep.ports.at(port).empty(); };

  std::map<PlaneId, Topology> topologies;
  std::vector<Prober::Flow> flows;
  for (const auto& [from, to] : pairs) {
    if (!listens(from) || !listens(to)) continue;
    const PlaneId plane = inventory[cable_of(from)].plane;
    const int hops =
        topologies.try_emplace(plane, inventory, plane).first->second.switches_between(from, to).value_or(0);
    // Under one leaf there is only one path.
    const std::size_t count = settings.table && hops == 1 ? 1 : settings.flows;
    flows.insert(flows.end(), count, {from, to, hops});
    if (settings.count > 0 || settings.table) flows.insert(flows.end(), count, {to, from, hops});
  }
  const SweepScope sweep_scope(inventory, cluster.scope, cluster.facts, cluster.hosts);
  if (!PathFinder(sweep_scope, cluster.facts, prober).find(flows)) return false;
  std::map<FlowId, PacketCount> packets;
  for (const auto& [id, flow] : sweep.flows) {
    if (settings.count > 0 && flow.trace.error.empty()) packets[id] = settings.count;
  }
  return packets.empty() || prober.send(0, packets, settings.packets_per_second);
}

}  // namespace

Outcome PingStage::narrow_scope(RunPlan& plan) const {
  constexpr std::size_t kMostHostsOfAPathTable = 128;
  if (is_of_all_pairs()) {
    if (plan.scope.hosts().size() > kMostHostsOfAPathTable)
      return Error{fmt::format("a table of all pairs is for at most {} hosts", kMostHostsOfAPathTable),
                   "Name a job's hosts with --hosts."};
    if (plan.scope.hosts().size() < 2) return Error{"a table of paths needs two hosts"};
    return Done{};
  }
  const auto ends = find_ping_ends(plan.inventory, plan.scope, *this);
  if (!ends) return ends.error();
  // Where only the login comes before, and a host set can name the two hosts, no other host is contacted.
  const Selection two{
      fmt::format("{},{}", plan.inventory.owner(ends->first).name, plan.inventory.owner(ends->second).name), "",
      plan.manifest.selection.plane};
  if (auto narrowed = Scope::of(plan.inventory, two); narrowed && plan.playbook.stages.size() == 2)
    plan.scope = std::move(*narrowed);
  return Done{};
}

bool PingStage::collect(Collection& run) const {
  return run.capture_hosts() && ping(run.cluster, *this, *make_prober(run.fleet, run.cluster, run.options.probe_port));
}

}  // namespace starctl
