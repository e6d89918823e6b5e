#include <algorithm>
#include <map>

#include "checks/declarations.h"

namespace starctl::checks {
namespace {

// Firmware and the crash kernel take a little from one node; a missing DIMM takes a sixteenth or more.
constexpr double kLeastShareOfLargestNode = 0.95;
constexpr double kLeastShareOfSiblings = 0.98;

struct Memory {
  Bytes total;
  Bytes smallest{UINT64_MAX};
  Bytes largest;
  int cpus = 0;
  std::vector<std::string> each;
};

Memory memory_of(const MachineTopology& topology) {
  Memory memory;
  for (const NumaNode& node : topology.nodes) {
    if (node.cpus == 0) continue;
    memory.total.count += node.memory.count;
    memory.smallest = std::min(memory.smallest, node.memory);
    memory.largest = std::max(memory.largest, node.memory);
    memory.cpus += node.cpus;
    memory.each.push_back(to_string(node.memory));
  }
  return memory;
}

bool under(Bytes size, double share, Bytes of) {
  return static_cast<double>(size.count) < share * static_cast<double>(of.count);
}

void judge(const Cluster& cluster, Findings& findings) {
  // Hosts with other processors are other models, whatever the inventory says.
  std::map<std::pair<std::string, int>, std::vector<Bytes>> totals;
  for (const DeviceId host : cluster.hosts) {
    if (!cluster.facts[host].topology) continue;
    const Memory memory = memory_of(*cluster.facts[host].topology);
    totals[{cluster.inventory[host].profile, memory.cpus}].push_back(memory.total);
  }
  for (auto& [group, sizes] : totals) std::sort(sizes.begin(), sizes.end());

  for (const DeviceId host : cluster.hosts) {
    if (!findings.has(host, cluster.facts[host].topology)) continue;
    const Memory memory = memory_of(*cluster.facts[host].topology);
    const auto& siblings = totals[{cluster.inventory[host].profile, memory.cpus}];
    const Bytes median = siblings[(siblings.size() - 1) / 2];
    const std::string observed = join(memory.each, " + ");
    if (memory.total.count == 0) {
      findings.on(host).error({"hwloc reports no memory"});
    } else if (under(memory.total, kLeastShareOfSiblings, median)) {
      findings.on(host).fail(to_string(median) + " in all, as on most hosts", observed);
    } else if (under(memory.smallest, kLeastShareOfLargestNode, memory.largest)) {
      findings.on(host).warn("the same memory on every NUMA node", observed);
    } else if (siblings.size() == 1 && memory.each.size() == 1) {
      findings.on(host).skip(observed + "; there is no other host or node to compare with");
    } else {
      findings.on(host).pass(observed);
    }
  }
}

}  // namespace

Check numa_memory() {
  return {{.id = "numa.memory",
           .needs = Needs::capture,
           .weight = Weight::fault,
           .summary = "memory is spread evenly, and is as large as on sibling hosts",
           .reads = "hwloc's topology.",
           .why = "A DIMM that failed training vanishes silently, and takes its channel's bandwidth with it.",
           .remedy = "Look in the BMC's memory inventory for a missing or disabled DIMM, and reseat or replace it."},
          judge};
}

}  // namespace starctl::checks
