#include <set>

#include "checks/load/loaded.h"
#include "inventory/topology.h"

namespace starctl::checks {
namespace {

void judge_rdma_uplinks(const RdmaView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  if (!cluster.settings.has(Pattern::spines)) return;
  std::set<PortId> crossed;
  bool has_traceable_transfer = false;
  const auto& transfers = cluster.facts.load.transfers;
  for (const Transfer& transfer : transfers) {
    if (transfer.record.pattern != Pattern::incast && goes_one_way(transfer.record.spec)) has_traceable_transfer = true;
    if (transfer.uplinks && transfer.is_complete()) crossed.insert(transfer.uplinks->begin(), transfer.uplinks->end());
  }
  const auto ports = loaded_ports(cluster, /*only_rdma=*/true);
  for (std::size_t plane = 0; plane < inventory.planes().size(); ++plane) {
    const Topology topology(inventory, id_at<PlaneId>(plane));
    const auto used = topology.cables_between(topology.leaves_of(ports));
    for (std::size_t i = 0; i < used.size(); ++i) {
      const auto cable = id_at<CableId>(i);
      if (!used[i]) continue;
      if (inventory.planes()[plane].is_adaptive()) {
        findings.on(cable).skip("under adaptive routing no transfer has a known path");
      } else if (!has_traceable_transfer && !transfers.empty()) {
        findings.on(cable).skip("only the bandwidth of one-way writes and sends has a known path");
      } else if (crossed.contains(ends_of(cable)[0]) && crossed.contains(ends_of(cable)[1])) {
        findings.on(cable).pass("crossed both ways");
      } else {
        findings.on(cable).error({"no transfer that completed is known to have crossed it both ways",
                                  "Fix the other findings. `starctl probe ping` says why no flow crosses a cable."});
      }
    }
  }
}

}  // namespace

Check rdma_uplinks() {
  return {{.id = "rdma.trunks",
           .summary = "an RDMA transfer with a traced path crossed the inter-switch link in each direction",
           .reads = "The traced paths of the transfers in the `spines` pattern.",
           .why = "An inter-switch link that no transfer is known to have crossed is untested, and may be slow.",
           .remedy = "See fabric.coverage for why no flow was traced across the link."},
          judge_rdma_uplinks};
}

}  // namespace starctl::checks
