#include <algorithm>
#include <set>

#include "checks/link/links.h"
#include "core/host_set.h"

namespace starctl::checks {
namespace {

// A paused port waits for the paused ports of the switch that it sends to. This repeatedly removes each port that waits
// for no port, or that no port waits for. The ports that remain form the cycles.
std::set<PortId> ports_in_cycles(const Inventory& inventory, std::set<PortId> paused) {
  const auto any_at = [&](DeviceId device, const auto& wanted) {
    return std::ranges::any_of(inventory.ports_of(device), wanted);
  };
  for (std::size_t before = 0; before != paused.size();) {
    before = paused.size();
    const std::set<PortId> now = paused;
    std::erase_if(paused, [&](PortId port) {
      const PortId peer = peer_of(port);
      const auto blocks_it = [&](PortId next) { return next != peer && now.contains(next); };
      const auto waits_for_it = [&](PortId own) { return own != port && now.contains(peer_of(own)); };
      return !any_at(inventory[peer].device, blocks_it) || !any_at(inventory[port].device, waits_for_it);
    });
  }
  return paused;
}

void judge_pfc_deadlock(const LinksView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  std::set<PortId> paused;
  std::vector<PortId> uplinks;
  for (const CableId cable : scanned_cables(cluster)) {
    if (!inventory.is_uplink(cable)) continue;
    for (const PortId end : ends_of(cable)) {
      uplinks.push_back(end);
      if (cluster.fabric.at(end) != nullptr && is_held_by_pauses(*cluster.fabric.at(end))) paused.insert(end);
    }
  }
  const auto cyclic = ports_in_cycles(inventory, paused);
  std::set<std::string> switches;
  for (const PortId port : cyclic) switches.insert(inventory.owner(port).name);
  const std::string observed =
      "paused ports wait for each other in a cycle through " + fold_host_set({switches.begin(), switches.end()});
  PortResults results(cluster, findings);
  for (const PortId end : uplinks) {
    const LinkPort* port = cluster.fabric.at(end);
    if (port == nullptr || cyclic.contains(end)) {
      results.add(end, port == nullptr ? unread(cluster, end) : failed("no cycle of pauses", observed));
    } else {
      results.add(end,
                  port->rise_of(LinkCounter::pauses) ? passed("in no cycle") : skipped("it does not count pauses"));
    }
  }
}

}  // namespace

Check pfc_deadlock() {
  return {{.id = "pfc.deadlock",
           .summary = "no cycle of switch ports is blocked by PFC pause frames",
           .reads = "The ports that pfc.storm finds blocked by pause frames, and how the plan connects them.",
           .why = "In a cycle, each queue waits for the next one to drain, so traffic stops for good.",
           .remedy = "Shut down one port of the cycle. Then find the route that goes down a tier and up again.",
           .blames = Blames::cable},
          judge_pfc_deadlock};
}

}  // namespace starctl::checks
