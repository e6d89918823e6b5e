#include <map>
#include <set>

#include "checks/link/links.h"
#include "core/host_set.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

// Its choice matters only if it has one: several ways up, or several cables to one switch below.
bool chooses_among_cables(const Inventory& inventory, DeviceId id) {
  std::map<DeviceId, int> cables;
  int uplinks = 0;
  for (const PortId port : inventory.ports_of(id)) {
    if (inventory.owner(peer_of(port)).role > inventory[id].role) ++uplinks;
    if (inventory.is_trunk(cable_of(port)) && ++cables[inventory[peer_of(port)].device] > 1) return true;
  }
  return uplinks > 1;
}

void judge_ecmp_seeds(const LinksView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  std::map<DeviceId, std::string> seeds;
  for_each_switch(cluster, findings, [&](DeviceId id, const PortTable& table) {
    if (table.hash_seed && !table.hash_seed->empty()) seeds[id] = *table.hash_seed;
    if (!seeds.contains(id)) findings.on(id).skip(table.hash_seed ? "its seed is random" : "it does not tell its seed");
  });
  for (const auto& [id, seed] : seeds) {
    std::set<std::string> below;
    for (const PortId port : inventory.ports_of(id)) {
      const auto other = seeds.find(inventory[peer_of(port)].device);
      if (other != seeds.end() && other->second == seed && inventory[other->first].role < inventory[id].role)
        below.insert(inventory[other->first].name);
    }
    const std::string observed = fmt::format("seed {}, as on {}", seed, fold_host_set({below.begin(), below.end()}));
    const std::string expected = "another seed than the tier below";
    report(
        below.empty() ? fine(expected) : (chooses_among_cables(inventory, id) ? bad : doubtful)(expected, observed, ""),
        findings.on(id));
  }
}

}  // namespace

Check ecmp_seeds() {
  return {{.id = "ecmp.seeds",
           .summary = "no switch hashes with the seed of a switch below it",
           .reads = "SONiC's SWITCH_TABLE, or Linux's fib_multipath_hash_seed.",
           .why = "With the same seed, the flows that one tier sends a switch all hash alike there too, and use few of "
                  "its cables.",
           .remedy = "Give each tier its own seed."},
          judge_ecmp_seeds};
}

}  // namespace starctl::checks
