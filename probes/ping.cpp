#include "probes/ping.h"

#include <map>

#include "core/escape.h"
#include "core/text.h"
#include "inventory/topology.h"

namespace starctl {
namespace {

Result<std::vector<PortId>> ports_named_by(const Inventory& inventory, const Scope& scope, const std::string& target) {
  std::vector<PortId> ports;
  if (const auto device = inventory.find_device(percent_decode(target))) {
    ports.assign(inventory.ports_of(*device).begin(), inventory.ports_of(*device).end());
  } else if (!contains(target, ":")) {
    return Error{concat("there is no device '", target, "'", did_you_mean(target, inventory.device_names()))};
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

}  // namespace

Result<std::pair<PortId, PortId>> find_ping_ends(const Inventory& inventory, const Scope& scope,
                                                 const PingSettings& settings) {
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
  return Error{concat(settings.from, " and ", settings.to, " are not ports of two hosts on one plane")};
}

bool ping(const Cluster& cluster, const PingSettings& settings, std::uint32_t packets_per_second, Prober& prober) {
  const auto ends = find_ping_ends(cluster.inventory, cluster.scope, settings);
  const auto [from, to] = *ends;
  const SweepEvidence& sweep = cluster.facts.sweep;
  if (!prober.listen({from, to})) return false;
  const auto listens = [&](PortId port) { return sweep.ports.contains(port) && sweep.ports.at(port).empty(); };
  if (!listens(from) || !listens(to)) return true;
  const int hops =
      Topology(cluster.inventory, cluster.inventory[cable_of(from)].plane).switches_between(from, to).value_or(0);
  std::vector<Prober::Flow> flows(settings.flows, {from, to, hops});
  if (settings.count > 0) flows.resize(2 * flows.size(), {to, from, hops});
  if (!prober.trace(flows)) return false;
  std::map<FlowId, PacketCount> packets;
  for (const auto& [id, flow] : sweep.flows) {
    if (settings.count > 0 && flow.trace.error.empty()) packets[id] = settings.count;
  }
  return packets.empty() || prober.send(0, packets, packets_per_second);
}

}  // namespace starctl
