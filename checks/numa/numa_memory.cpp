#include <algorithm>

#include "checks/host.h"

namespace starctl::checks {
namespace {

// Firmware and the crash kernel take a little from one node; a missing DIMM takes a sixteenth or more of it.
constexpr double kLeastShareOfLargestNode = 0.95;
constexpr double kLeastShareOfSiblings = 0.98;
constexpr double kLeastShareOfProfile = 0.975;

bool is_under(Bytes size, double share, Bytes of) {
  return static_cast<double>(size.count) < share * static_cast<double>(of.count);
}

void judge_memory(const Host& host, const std::vector<Bytes>& siblings) {
  const Bytes total = host.facts.topology->memory();
  std::vector<Bytes> sizes;
  std::string observed;
  for (const NumaNode& node : host.facts.topology->nodes) {
    if (node.cpus == 0) continue;
    sizes.push_back(node.memory);
    observed += fmt::format("{}{}", observed.empty() ? "" : " + ", to_string(node.memory));
  }
  std::sort(sizes.begin(), sizes.end());
  const Bytes median = siblings[(siblings.size() - 1) / 2];
  const auto wanted = host.profile.cpu.memory;
  if (total.count == 0) {
    host.on().error(host.cluster.context.pasted ? not_collected() : Error{"hwloc reports no memory"});
  } else if (wanted && is_under(total, kLeastShareOfProfile, *wanted)) {
    host.on().fail(to_string(*wanted) + " in all", observed);
  } else if (!wanted && is_under(total, kLeastShareOfSiblings, median)) {
    host.on().fail(to_string(median) + " in all, as on most hosts", observed);
  } else if (is_under(sizes.front(), kLeastShareOfLargestNode, sizes.back())) {
    host.on().warn("the same memory on every NUMA node", observed);
  } else if (!wanted && siblings.size() == 1 && sizes.size() == 1) {
    host.on().skip(observed + "; there is no other host or node to compare with");
  } else {
    host.on().pass(observed);
  }
}

void judge_numa_memory(const Cluster& cluster, Findings& findings) {
  // Hosts with other processors are other models, whatever the inventory says.
  const auto model_of = [&](DeviceId id) {
    return std::pair(cluster.inventory[id].profile, cluster.facts[id].topology->cpus());
  };
  std::map<std::pair<std::string, std::size_t>, std::vector<Bytes>> totals;
  for (const DeviceId id : cluster.hosts) {
    if (cluster.facts[id].topology) totals[model_of(id)].push_back(cluster.facts[id].topology->memory());
  }
  for (auto& [model, sizes] : totals) std::sort(sizes.begin(), sizes.end());
  for (const DeviceId id : cluster.hosts) {
    if (findings.has(id, cluster.facts[id].topology))
      judge_memory(host_in(cluster, id, findings), totals[model_of(id)]);
  }
}

}  // namespace

Check numa_memory() {
  return {{.id = "numa.memory",
           .summary = "memory is spread evenly, and is as large as in the profile or on sibling hosts",
           .reads = "hwloc's topology.",
           .why = "A DIMM that failed training vanishes silently, and takes its channel's bandwidth with it.",
           .remedy = "Look in the BMC's memory inventory for a missing or disabled DIMM, and reseat or replace it."},
          judge_numa_memory};
}

}  // namespace starctl::checks
