#include <algorithm>
#include <set>

#include "checks/load/loaded.h"
#include "checks/load/transfer_grades.h"
#include "inventory/topology.h"

namespace starctl::checks {
namespace {

void judge_rdma_trunks(const RdmaView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  if (!cluster.settings.has(Pattern::spines)) return;
  std::set<PortId> crossed;
  for (const Transfer& transfer : cluster.facts.load.transfers) {
    if (transfer.trunks && transfer.is_whole()) crossed.insert(transfer.trunks->begin(), transfer.trunks->end());
  }
  const auto ports = loaded_ports(cluster, true);
  const auto& transfers = cluster.facts.load.transfers;
  const bool could_tell = std::any_of(transfers.begin(), transfers.end(), [](const Transfer& each) {
    return each.record.pattern != Pattern::incast && goes_one_way(each.record.spec);
  });
  for (std::size_t plane = 0; plane < inventory.planes().size(); ++plane) {
    const Topology topology(inventory, id_at<PlaneId>(plane));
    const auto used = topology.cables_between(topology.leaves_of(ports));
    for (std::size_t i = 0; i < used.size(); ++i) {
      const auto cable = id_at<CableId>(i);
      if (!used[i]) continue;
      if (inventory.planes()[plane].is_adaptive()) {
        findings.on(cable).skip("under adaptive routing no transfer has a known path");
      } else if (!could_tell && !transfers.empty()) {
        findings.on(cable).skip("only the bandwidth of one-way writes and sends has a known path");
      } else if (crossed.contains(ends_of(cable)[0]) && crossed.contains(ends_of(cable)[1])) {
        findings.on(cable).pass("crossed both ways");
      } else {
        findings.on(cable).error(
            {"no transfer that completed is known to have crossed it both ways",
             "Mend what the other findings name; `starctl probe ping` says why no flow crosses a cable."});
      }
    }
  }
}

}  // namespace

Check rdma_trunks() {
  return {{.id = "rdma.trunks",
           .summary = "a transfer of known path crossed the trunk in both directions",
           .reads = "The traced paths of the `spines` pattern.",
           .why = "A trunk that no transfer is known to have crossed may be the slow one.",
           .remedy = "See fabric.coverage, which says why no flow was traced across it."},
          judge_rdma_trunks};
}

}  // namespace starctl::checks
