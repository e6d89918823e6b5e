#include "checks/host.h"

namespace starctl::checks {
namespace {

// Firmware and the crash kernel reserve a little of one node's memory. A missing DIMM removes 1/16 or more.
constexpr double kLeastShareOfLargestNode = 0.95;
constexpr double kLeastShareOfSimilarHosts = 0.98;
constexpr double kLeastShareOfProfile = 0.975;

bool is_under(Bytes size, double share, Bytes of) {
  return static_cast<double>(size.count) < share * static_cast<double>(of.count);
}

void judge_memory(const Host& host, const std::vector<Bytes>& similar_hosts) {
  const Bytes total = host.facts.topology->memory();
  std::vector<Bytes> sizes;
  std::string observed;
  for (const NumaNode& node : host.facts.topology->nodes) {
    if (node.cpus == 0) continue;
    sizes.push_back(node.memory);
    observed += fmt::format("{}{}", observed.empty() ? "" : " + ", to_string(node.memory));
  }
  std::ranges::sort(sizes);
  const Bytes median = similar_hosts[(similar_hosts.size() - 1) / 2];
  const auto wanted = host.profile.cpu.memory;
  if (total.count == 0) return host.on().error(host.is_pasted() ? not_collected() : Error{"hwloc reports no memory"});
  if (wanted && is_under(total, kLeastShareOfProfile, *wanted))
    return host.on().fail(to_string(*wanted) + " in all", observed);
  if (!wanted && is_under(total, kLeastShareOfSimilarHosts, median))
    return host.on().fail(to_string(median) + " in all, as on most hosts", observed);
  if (is_under(sizes.front(), kLeastShareOfLargestNode, sizes.back()))
    return host.on().warn("the same memory on every NUMA node", observed);
  if (!wanted && similar_hosts.size() == 1 && sizes.size() == 1)
    return host.on().skip(observed + "; there is no other host or node to compare with");
  host.on().pass(observed);
}

void judge_numa_memory(const Cluster& cluster, Findings& findings) {
  // Hosts with different CPU counts are different models, even if they share a profile.
  const auto model_of = [&](DeviceId id) {
    return std::pair(cluster.inventory[id].profile, cluster.facts[id].topology->cpus());
  };
  std::map<std::pair<std::string, std::size_t>, std::vector<Bytes>> totals;
  for (const DeviceId id : cluster.hosts) {
    if (cluster.facts[id].topology) totals[model_of(id)].push_back(cluster.facts[id].topology->memory());
  }
  for (auto& [model, sizes] : totals) std::ranges::sort(sizes);
  for (const Host& host : hosts_in(cluster, findings)) {
    if (host.has(host.facts.topology)) judge_memory(host, totals[model_of(host.id)]);
  }
}

}  // namespace

Check numa_memory() {
  return {{.id = "numa.memory",
           .summary = "memory is even across NUMA nodes, and its total reaches the profile, or else most hosts",
           .reads = "hwloc's topology.",
           .why = "A DIMM that fails training is disabled without a message, and its channel's bandwidth is lost.",
           .remedy = "Look in the BMC's memory inventory for a missing or disabled DIMM, and reseat or replace it."},
          judge_numa_memory};
}

}  // namespace starctl::checks
