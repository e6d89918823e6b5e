#include "playbooks/stages/collection.h"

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

}  // namespace starctl
