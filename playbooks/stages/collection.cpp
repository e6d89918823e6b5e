#include "playbooks/stages/collection.h"

#include "devices/switches/fabric_survey.h"
#include "isolate/guards.h"

namespace starctl {

bool Collection::capture_hosts() {
  return fleet.capture(cluster.hosts, [&](DeviceId host) { return capture_plan_of(plan, host); });
}

bool Collection::keep_idle_hosts(const std::function<bool(DeviceId)>& would_load) {
  std::erase_if(cluster.hosts, [&](DeviceId host) { return fleet.has_lost(host) || !would_load(host); });
  const auto jobs = find_jobs(fleet, options.loads_busy_hosts ? std::vector<DeviceId>() : cluster.hosts);
  if (!jobs) return false;
  for (const auto& [host, job] : *jobs) {
    if (!fleet.has_lost(host)) fleet.record(BusyHost{cluster.inventory[host].name, stage.name, job});
    std::erase(cluster.hosts, host);
  }
  return true;
}

bool Collection::listen_where_silent(PortReader& reader, ReadKind read_kind, Millis timeout) const {
  const Inventory& inventory = plan.inventory;
  const ClusterFacts& facts = cluster.facts;
  const FabricView view = view_fabric(inventory, plan.scope, facts, read_kind);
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
  return reader.listen(silent, timeout);
}

}  // namespace starctl
