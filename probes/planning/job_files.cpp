#include "core/escape.h"
#include "core/host_set.h"
#include "core/text.h"
#include "probes/planning/ranks.h"

namespace starctl::planner {
namespace {

constexpr std::size_t kLongestSwitchName = 48;  // Slurm's limit is 64, and a number may follow

bool is_plain(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || contains("-_.", {&character, 1});
}

Result<std::string> node_name(const Device& host) {
  if (std::ranges::all_of(host.name, is_plain)) return host.name;
  return Error{fmt::format("'{}' is not a valid host name for a launcher or Slurm", host.name),
               "Leave it out with --hosts."};
}

std::string unique_switch_name(std::string name, std::set<std::string>& taken) {
  std::ranges::replace_if(
      name, [](char character) { return !is_plain(character); }, '_');
  name.resize(std::min(name.size(), kLongestSwitchName));
  std::string unique = name;
  for (int number = 2; !taken.insert(unique).second; ++number) unique = fmt::format("{}-{}", name, number);
  return unique;
}

}  // namespace

Result<std::string> hostfile(const Inventory& inventory, const std::vector<DeviceId>& hosts, Launcher launcher,
                             std::size_t slots) {
  std::string text;
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
    const auto name = node_name(inventory[hosts[rank]]);
    if (!name) return name.error();
    for (std::size_t slot = 0; launcher == Launcher::srun && slot < slots; ++slot) text += *name + "\n";
    if (launcher == Launcher::mpirun) text += fmt::format("{} slots={}\n", *name, slots);
    if (launcher == Launcher::torchrun)
      text += fmt::format("{} --nnodes={} --node-rank={} --nproc-per-node={} --master-addr={}\n", *name, hosts.size(),
                          rank, slots, inventory[hosts.front()].name);
  }
  return text;
}

Result<std::string> slurm_topology(const Inventory& inventory, const Job& job, const std::vector<HostPlace>& places) {
  std::map<std::size_t, std::map<std::size_t, std::map<std::size_t, std::vector<DeviceId>>>> tree;
  for (const HostPlace& place : places) tree[place.island][place.pod][place.unit].push_back(place.host);
  std::set<std::string> taken;
  std::string text =
      fmt::format("# The plane '{}', for TopologyPlugin=topology/tree.\n", printable(inventory[job.plane].name));
  const auto join_under = [&](const std::string& name, const std::vector<std::string>& children) {
    if (children.size() == 1) return children.front();
    std::string unique = unique_switch_name(name, taken);
    text += fmt::format("SwitchName={} Switches={}\n", unique, fold_host_set(children));
    return unique;
  };
  for (const auto& [island, pods] : tree) {
    std::vector<std::string> tops;
    for (const auto& [pod, units] : pods) {
      std::vector<std::string> leaves;
      for (const auto& [unit, hosts] : units) {
        std::vector<std::string> nodes;
        for (const DeviceId host : hosts) {
          const auto name = node_name(inventory[host]);
          if (!name) return name.error();
          nodes.push_back(*name);
        }
        const PortId first_port = Job{job.plane}.ports_of(inventory, hosts.front()).front();
        leaves.push_back(unique_switch_name(inventory.owner(peer_of(first_port)).name, taken));
        text += fmt::format("SwitchName={} Nodes={}\n", leaves.back(), fold_host_set(nodes));
      }
      tops.push_back(join_under(fmt::format("pod{}", pod + 1), leaves));
    }
    join_under("core", tops);
  }
  return text;
}

}  // namespace starctl::planner
