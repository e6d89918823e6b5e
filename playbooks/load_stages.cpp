#include "playbooks/load_stages.h"

#include <algorithm>
#include <csignal>

#include "isolate/guards.h"
#include "probes/load/stages.h"

namespace starctl {
namespace {

// A soak lasts hours, and its result is stored: a terminal that closes is no reason to stop.
class DeafToHangUps {
 public:
  DeafToHangUps() {
    struct sigaction ignore {};
    ignore.sa_handler = SIG_IGN;
    sigaction(SIGHUP, &ignore, &before_);
  }
  DeafToHangUps(const DeafToHangUps&) = delete;
  DeafToHangUps& operator=(const DeafToHangUps&) = delete;
  ~DeafToHangUps() { sigaction(SIGHUP, &before_, nullptr); }

 private:
  struct sigaction before_ {};
};

// A stage that has nothing to do on a host does not ask whether it is busy.
bool would_load(const Stage& stage, const Cluster& cluster, DeviceId host) {
  const auto ports = cluster.inventory.ports_of(host);
  if (stage.kind == StageKind::storage) return !cluster.profile_of(host).storage_folders().empty();
  if (stage.kind == StageKind::soak) return !stage.load.needs_apply || cluster.context.apply;
  return (stage.kind == StageKind::collectives && nvidia_gpus_of(cluster.facts[host]) > 0) ||
         std::any_of(ports.begin(), ports.end(), [&](PortId port) {
           return cluster.scope.has(cable_of(port)) &&
                  (stage.kind != StageKind::rdma || cluster.inventory.plane_of(port).transport != Transport::ethernet);
         });
}

}  // namespace

bool apply_load(Fleet& fleet, const Stage& stage, Cluster cluster, const RunOptions& options) {
  std::erase_if(cluster.hosts,
                [&](DeviceId host) { return fleet.has_lost(host) || !would_load(stage, cluster, host); });
  const auto jobs = find_jobs(fleet, options.loads_busy_hosts ? std::vector<DeviceId>() : cluster.hosts);
  if (!jobs) return false;
  for (const auto& [host, job] : *jobs) {
    const std::string& name = cluster.inventory[host].name;

    if (!fleet.has_lost(host)) fleet.record(BusyHost{name, stage.name, job});
    std::erase(cluster.hosts, host);
  }

  if (stage.kind == StageKind::rdma) return measure_rdma(fleet, cluster);
  if (stage.kind == StageKind::storage) return measure_storage(fleet, cluster);
  if (stage.kind == StageKind::collectives)
    return (!stage.load.has(Engine::builtin) || measure_collectives(fleet, cluster, options.traffic)) &&
           (!stage.load.has(Engine::nccl) || measure_nccl(fleet, cluster));
  const DeafToHangUps deaf;
  return soak(fleet, cluster);
}

}  // namespace starctl
