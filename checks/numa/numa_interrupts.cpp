#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_numa_interrupts(const Host& host) {
  if (!host.has(host.facts.interrupts)) return;
  if (host.facts.interrupts->empty()) host.on().skip("no RDMA adapter");
  for (const auto& [device, local, remote] : *host.facts.interrupts) {
    // A driver with more queues than the node has cores puts the extra queues on other nodes.
    if (local + remote == 0) {
      host.on(device).skip("the adapter has no interrupts of its own");
    } else if (local * 4 >= local + remote) {
      host.on(device).pass("on its own NUMA node");
    } else {
      const auto observed = fmt::format("{} of {} only on other nodes", remote, counted(local + remote, "interrupt"));
      host.on(device).warn("on its own NUMA node", observed);
    }
  }
}

}  // namespace

Check numa_interrupts() {
  return {{.id = "numa.interrupts",
           .weight = Weight::tuning,
           .summary = "at least a quarter of each RDMA adapter's interrupts may run on its own NUMA node",
           .reads = "msi_irqs and local_cpulist of each adapter, and /proc/irq/*/smp_affinity_list.",
           .why = "An interrupt handled on the other socket adds latency, and takes CPU time from another rank.",
           .remedy = "Run the vendor's set_irq_affinity script for the adapter, or enable irqbalance."},
          each_host(judge_numa_interrupts)};
}

}  // namespace starctl::checks
