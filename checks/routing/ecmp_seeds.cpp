#include <map>
#include <set>

#include "checks/link/links.h"
#include "core/host_set.h"

namespace starctl::checks {
namespace {

// A seed matters only if the switch has a choice: several uplinks, or several cables to one switch below.
bool chooses_among_cables(const Inventory& inventory, DeviceId id) {
  std::map<DeviceId, int> cables;
  int uplinks = 0;
  for (const PortId port : inventory.ports_of(id)) {
    if (inventory.owner(peer_of(port)).role > inventory[id].role) ++uplinks;
    if (inventory.is_uplink(cable_of(port)) && ++cables[inventory[peer_of(port)].device] > 1) return true;
  }
  return uplinks > 1;
}

void judge_ecmp_seeds(const LinksView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  std::map<DeviceId, std::string> seeds;
  for_each_switch(cluster, findings, [&](DeviceId id, const PortTable& table) {
    if (table.hash_seed && !table.hash_seed->empty()) seeds[id] = *table.hash_seed;
    if (!seeds.contains(id))
      findings.on(id).skip(table.hash_seed ? "its seed is random" : "it does not report its seed");
  });
  for (const auto& [id, seed] : seeds) {
    std::set<std::string> below;
    for (const PortId port : inventory.ports_of(id)) {
      const auto other = seeds.find(inventory[peer_of(port)].device);
      if (other != seeds.end() && other->second == seed && inventory[other->first].role < inventory[id].role)
        below.insert(inventory[other->first].name);
    }
    const std::string observed = fmt::format("seed {}, as on {}", seed, fold_host_set({below.begin(), below.end()}));
    const std::string expected = "a different seed from the tier below";
    const auto fault = chooses_among_cables(inventory, id) ? failed : warned;
    report(below.empty() ? passed(expected) : fault(expected, observed, ""), findings.on(id));
  }
}

}  // namespace

Check ecmp_seeds() {
  return {{.id = "ecmp.seeds",
           .summary = "no switch uses the same ECMP hash seed as a switch in a tier below it",
           .reads = "SONiC's SWITCH_TABLE, Linux's fib_multipath_hash_seed, or the configuration of NVUE or EOS.",
           .why = "With the same seed, flows that hashed to one switch hash alike again there, and use only a few of "
                  "its links (hash polarisation).",
           .remedy = "Configure a different hash seed on each tier."},
          judge_ecmp_seeds};
}

}  // namespace starctl::checks
