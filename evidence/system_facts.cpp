#include "evidence/system_facts.h"

#include <algorithm>

namespace starctl {

std::size_t MachineTopology::nodes_with_cpus() const {
  return std::ranges::count_if(nodes, [](const NumaNode& node) { return node.cpus > 0; });
}

std::size_t MachineTopology::cpus() const {
  std::size_t count = 0;
  for (const NumaNode& node : nodes) count += node.cpus;
  return count;
}

Bytes MachineTopology::memory() const {
  Bytes total;
  for (const NumaNode& node : nodes) total.count += node.cpus > 0 ? node.memory.count : 0;
  return total;
}

std::size_t dimms_in(const std::vector<MemoryController>& controllers) {
  std::size_t count = 0;
  for (const MemoryController& controller : controllers) count += controller.dimms.size();
  return count;
}

bool Mount::is_shared_storage() const {
  constexpr std::array<std::string_view, 9> kTypes = {"nfs",    "nfs4", "lustre", "gpfs", "wekafs",
                                                      "beegfs", "ceph", "cifs",   "panfs"};
  // Home directories and pod volumes are mounted on demand, so they differ between hosts.
  return std::find(kTypes.begin(), kTypes.end(), type) != kTypes.end() && !path.starts_with("/home/") &&
         !path.starts_with("/var/lib/");
}

}  // namespace starctl
