#include <map>

#include "devices/switches/fabric_survey.h"
#include "playbooks/stages/cabling/read_cabling.h"
#include "playbooks/stages/cabling/stage.h"
#include "playbooks/stages/collection.h"

namespace starctl {
namespace {

std::map<DeviceId, std::vector<std::string>> silent_host_ports(const Inventory& inventory, const FabricView& view,
                                                               const ClusterFacts& facts) {
  std::map<DeviceId, std::vector<std::string>> silent;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const LinkPort* seen = view.at(port);
    const CableState state = view.cabling.states[index_of(cable_of(port))];
    const DeviceId host = inventory[port].device;
    if (seen == nullptr || !inventory[host].is_host() || inventory.plane_of(port).transport == Transport::infiniband)
      continue;
    const bool is_open = state == CableState::unverified || state == CableState::wrong;
    if (is_open && seen->state == LinkState::up && seen->neighbours.empty() && !facts[host].heard.contains(seen->name))
      silent[host].push_back(seen->name);
  }
  return silent;
}

}  // namespace

bool listen_where_silent(PortReader& reader, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                         ReadKind read_kind, Millis timeout) {
  return reader.listen(silent_host_ports(inventory, view_fabric(inventory, scope, facts, read_kind), facts), timeout);
}

bool read_cabling(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                  Millis timeout) {
  PortReader reader(fleet, inventory, scope, facts);
  return reader.read_devices(scope.devices(), ReadKind::cabling) && reader.scan_subnets(ReadKind::cabling) &&
         listen_where_silent(reader, inventory, scope, facts, ReadKind::cabling, timeout);
}

bool CablingStage::collect(Collection& run) const {
  return run.capture_hosts() && read_cabling(run.fleet, run.plan.inventory, run.plan.scope, run.cluster.facts, listen);
}

}  // namespace starctl
