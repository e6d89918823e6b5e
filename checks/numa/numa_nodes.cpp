#include "checks/baseline.h"

namespace starctl::checks {
namespace {

void judge_numa_nodes(const Host& host, Baseline& baseline) {
  if (!host.has(host.facts.topology)) return;
  const auto& cpu = host.profile.cpu;
  const auto wanted = fmt::format("{} with {}", cpu.numa_nodes ? counted(*cpu.numa_nodes, "NUMA node") : "*",
                                  cpu.cpus ? counted(*cpu.cpus, "CPU") : "*");
  const MachineTopology& machine = *host.facts.topology;
  const auto found = counted(machine.nodes_with_cpus(), "NUMA node") + " with " + counted(machine.cpus(), "CPU");
  baseline.add(host, {found, cpu.numa_nodes || cpu.cpus ? Patterns{wanted} : Patterns{}});
}

}  // namespace

Check numa_nodes() {
  return {{.id = "numa.nodes",
           .weight = Weight::tuning,
           .summary = "the numbers of NUMA nodes and CPUs match the profile, or else most other hosts",
           .reads = "hwloc's topology.",
           .why = "Launchers bind ranks by node and core number. A different layout puts ranks on the wrong cores.",
           .remedy = "Compare the BIOS settings (sub-NUMA clustering, nodes per socket, SMT) with a good host."},
          compared(judge_numa_nodes)};
}

}  // namespace starctl::checks
