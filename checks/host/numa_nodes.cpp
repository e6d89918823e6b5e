#include "checks/declarations.h"
#include "checks/norm.h"

namespace starctl::checks {
namespace {

Result<std::string> layout_of(const DeviceFacts& facts) {
  if (!facts.topology) return facts.topology.error();
  std::size_t nodes = 0;
  std::size_t cpus = 0;
  for (const NumaNode& node : facts.topology->nodes) {
    nodes += node.cpus > 0 ? 1 : 0;
    cpus += node.cpus;
  }
  return concat(counted(nodes, "NUMA node"), " with ", counted(cpus, "CPU"));
}

void judge(const Cluster& cluster, Findings& findings) { compare_with_siblings(cluster, findings, layout_of); }

}  // namespace

Check numa_nodes() {
  return {{.id = "numa.nodes",
           .needs = Needs::capture,
           .weight = Weight::tuning,
           .summary = "the host has as many NUMA nodes and CPUs as its siblings",
           .reads = "hwloc's topology.",
           .why = "Launchers bind ranks by node and core number, so a host that is laid out differently runs them in "
                  "the wrong place.",
           .remedy = "Compare the BIOS settings (sub-NUMA clustering, nodes per socket, SMT) with a sibling's."},
          judge};
}

}  // namespace starctl::checks
