#include "checks/baseline.h"

namespace starctl::checks {
namespace {

void judge_numa_nodes(const Host& host, Baseline& baseline) {
  if (!host.has(host.facts.topology)) return;
  const auto& cpu = host.profile.cpu;
  const auto wanted = fmt::format("{} with {}", cpu.numa_nodes ? counted(*cpu.numa_nodes, "NUMA node") : "*",
                                  cpu.cpus ? counted(*cpu.cpus, "CPU") : "*");
  const MachineTopology& machine = *host.facts.topology;
  baseline.add(
      host, {fmt::format("{} with {}", counted(machine.nodes_with_cpus(), "NUMA node"), counted(machine.cpus(), "CPU")),
             cpu.numa_nodes || cpu.cpus ? Patterns{wanted} : Patterns{}});
}

}  // namespace

Check numa_nodes() {
  return {{.id = "numa.nodes",
           .weight = Weight::tuning,
           .summary = "the host has the NUMA nodes and CPUs of its profile, or of its siblings",
           .reads = "hwloc's topology.",
           .why = "Launchers bind ranks by node and core number, so a host that is laid out differently runs them in "
                  "the wrong place.",
           .remedy = "Compare the BIOS settings (sub-NUMA clustering, nodes per socket, SMT) with a sibling's."},
          compared(judge_numa_nodes)};
}

}  // namespace starctl::checks
