#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_numa_interrupts(const Host& host) {
  if (!host.has(host.facts.interrupts)) return;
  if (host.facts.interrupts->empty()) host.on().skip("no RDMA adapter");
  for (const auto& [device, local, remote] : *host.facts.interrupts) {
    // A driver with more queues than the node has cores spreads the rest further.
    if (local + remote == 0) {
      host.on(device).skip("it has no interrupts of its own");
    } else if (local * 4 >= local + remote) {
      host.on(device).pass("on its own node");
    } else {
      host.on(device).warn("on its own node",
                           fmt::format("{} of {} only on other nodes", remote, counted(local + remote, "interrupt")));
    }
  }
}

}  // namespace

Check numa_interrupts() {
  return {
      {.id = "numa.interrupts",
       .weight = Weight::tuning,
       .summary = "most interrupts of each RDMA adapter may run on the adapter's own NUMA node",
       .reads = "msi_irqs and local_cpulist of each adapter, and /proc/irq/*/smp_affinity_list.",
       .why = "A completion that is handled on the far socket adds latency, and takes time from another rank's cores.",
       .remedy = "Run the vendor's set_irq_affinity script for the adapter, or let irqbalance place its interrupts."},
      each_host(judge_numa_interrupts)};
}

}  // namespace starctl::checks
