#include <algorithm>
#include <set>

#include "checks/link/links.h"
#include "core/host_set.h"

namespace starctl::checks {
namespace {

// A held port waits on the held ports of the switch that it sends to. Those that wait on nothing, or that nothing
// waits on, are in no cycle.
std::set<PortId> ports_in_cycles(const Inventory& inventory, std::set<PortId> held) {
  const auto any_at = [&](DeviceId device, const auto& wanted) {
    const auto ports = inventory.ports_of(device);
    return std::any_of(ports.begin(), ports.end(), wanted);
  };
  for (std::size_t before = 0; before != held.size();) {
    before = held.size();
    const std::set<PortId> now = held;
    std::erase_if(held, [&](PortId port) {
      return !any_at(inventory[peer_of(port)].device, [&](PortId next) {
        return next != peer_of(port) && now.contains(next);
      }) || !any_at(inventory[port].device, [&](PortId own) { return own != port && now.contains(peer_of(own)); });
    });
  }
  return held;
}

void judge_pfc_deadlock(const LinksView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  std::set<PortId> held;
  std::vector<PortId> trunks;
  for (const CableId cable : scanned_cables(cluster)) {
    for (const PortId end : ends_of(cable)) {
      if (inventory.is_trunk(cable)) trunks.push_back(end);
      if (inventory.is_trunk(cable) && cluster.fabric.at(end) != nullptr && is_held_by_pauses(*cluster.fabric.at(end)))
        held.insert(end);
    }
  }
  const auto cyclic = ports_in_cycles(inventory, held);
  std::set<std::string> switches;
  for (const PortId port : cyclic) switches.insert(inventory.owner(port).name);
  const std::string observed =
      "held ports wait on each other around " + fold_host_set({switches.begin(), switches.end()});
  Opinions opinions(cluster, findings);
  for (const PortId end : trunks) {
    const LinkPort* port = cluster.fabric.at(end);
    if (port == nullptr || cyclic.contains(end)) {
      opinions.add(end, port == nullptr ? unread(cluster, end) : bad("no cycle of pauses", observed));
    } else {
      opinions.add(end, port->rise_of(LinkCounter::pauses) ? fine("in no cycle") : moot("it does not count pauses"));
    }
  }
}

}  // namespace

Check pfc_deadlock() {
  return {{.id = "pfc.deadlock",
           .summary = "no ring of switches has paused itself",
           .reads = "The ports that pfc.storm finds held, followed along the plan.",
           .why = "In a cycle each queue waits for the next to drain, and none ever does.",
           .remedy = "Shut one port of the cycle to break it. Then look for the route that goes down and up again.",
           .blames = Blames::cable},
          judge_pfc_deadlock};
}

}  // namespace starctl::checks
