#include <random>

#include "devices/fleet/port_reader.h"
#include "playbooks/judge/still_counters.h"
#include "playbooks/stages/collection.h"
#include "playbooks/stages/links/stage.h"
#include "playbooks/stages/sweep/stage.h"
#include "probes/sweep.h"

namespace starctl {

namespace {

// Reads the switches again, until each port that sent probes has counted something or a refresh is overdue.
bool await_counted_probes(Fleet& fleet, const RunPlan& plan, const ClusterFacts& facts) {
  const auto overdue = Clock::now() + kLongestCounterRefresh;
  PortReader reader(fleet, plan.inventory, plan.scope, facts);
  auto ports = ports_owing_a_count(plan, facts);
  while (!ports.empty()) {
    std::set<DeviceId> switches;
    for (const PortId port : ports) switches.insert(plan.inventory[port].device);
    const bool is_last = Clock::now() >= overdue;
    if (!reader.read_devices({switches.begin(), switches.end()}, ReadKind::after_sweep)) return false;
    std::erase_if(ports, [&](PortId port) { return !has_not_moved(plan.inventory, facts, port); });
    if (is_last || ports.empty()) break;
    if (!fleet.pause(Millis(1000), "waiting for counters to move")) return false;
  }
  return true;
}

}  // namespace

bool SweepStage::collect(Collection& run) const {
  const Cluster& cluster = run.cluster;
  if (!run.capture_hosts()) return false;
  const auto prober = make_prober(run.fleet, cluster, run.options.probe_port);
  const SweepScope sweep_scope(cluster.inventory, cluster.scope, cluster.facts, cluster.hosts);
  if (!sweep(sweep_scope, cluster.facts, probes, *prober, std::random_device()())) return false;
  return run.plan.playbook.find<LinksStage>() == nullptr || await_counted_probes(run.fleet, run.plan, cluster.facts);
}

}  // namespace starctl
