#include <map>
#include <set>

#include "checks/link/links.h"

namespace starctl::checks {
namespace {

void judge_managers(const Subnet& subnet, Findings::Subject subject) {
  std::map<ManagerState, std::vector<std::string>> managers;
  for (const auto& [guid, node] : subnet.nodes) {
    for (const auto& [number, port] : node.ports) {
      if (port.manager) managers[*port.manager].push_back(fmt::format("{} ({})", node.description, to_string(guid)));
    }
  }
  const auto& masters = managers[ManagerState::master];
  if (masters.size() > 1)
    return std::move(subject).fail("one master", "masters on " + join(masters, " and "),
                                   "Configure them with different priorities and the same SM key.");
  if (managers.contains(ManagerState::silent))
    return std::move(subject).error(
        {"no answer from the subnet manager on " + join(managers[ManagerState::silent], " and "),
         "Check that the subnet manager is running."});
  std::move(subject).require(!masters.empty(), "one master",
                             masters.empty() ? "no master"
                                             : fmt::format("one master, on {}; {} standing by", masters.front(),
                                                           managers[ManagerState::standby].size()));
}

void judge_subnet_manager(const LinksView& cluster, Findings& findings) {
  std::set<PlaneId> planes;
  std::set<const ScannedSubnet*> scans;
  for (const CableId cable : scanned_cables(cluster)) {
    const PortId end = ends_of(cable)[1];
    const PlaneId plane = cluster.inventory[cable].plane;
    if (const InBand* seen = cluster.fabric.in_band_at(end); seen != nullptr && scans.insert(seen->scan).second)
      judge_managers(*seen->scan->subnet, findings.on(seen->scan->from, cluster.inventory[plane].name));
    if (!planes.insert(plane).second) continue;
    const auto& unread_planes = cluster.fabric.survey.unread_planes;
    if (unread_planes.contains(plane))
      findings.on(cluster.inventory[end].device, cluster.inventory[plane].name).error(unread_planes.at(plane));
    if (cluster.inventory[plane].transport != Transport::infiniband)
      findings.on(cluster.inventory[end].device).skip("its plane is not InfiniBand");
  }
}

}  // namespace

Check subnet_manager() {
  return {{.id = "subnet.manager",
           .summary = "each InfiniBand subnet has exactly one master subnet manager",
           .reads = "The SMInfo attribute of every port that reports a subnet manager.",
           .why = "Without a master, new links never become active. Two masters overwrite each other's routes.",
           .remedy = "If links that are down have split the subnet, repair them. Otherwise start OpenSM or UFM.",
           .fails_on_down_link = true},
          judge_subnet_manager};
}

}  // namespace starctl::checks
