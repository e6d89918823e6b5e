#pragma once

#include "probes/planning/job.h"

namespace starctl::planner {

// A unit's hosts share all of their leaves, a pod's their spines, and an island's can reach each other.
struct HostPlace {
  DeviceId host{};
  std::size_t island = 0;
  std::size_t pod = 0;
  std::size_t unit = 0;
};

// In the order that crosses leaves and pods least: every unit together, and every pod.
std::vector<HostPlace> place_hosts(const Inventory& inventory, const Job& job);

// In the fewest pods and then the fewest units; and of those in the smallest, which leaves the large ones whole.
Result<std::vector<HostPlace>> best_hosts(const std::vector<HostPlace>& places, std::size_t count);

struct RingPlan {
  std::vector<DeviceId> hosts{};
  std::size_t units = 0;
  std::size_t pods = 0;
  std::size_t islands = 0;
  // Shares of a ring's traffic between hosts.
  Ratio under_one_leaf{1};
  Ratio within_a_pod{1};
  Ratio under_one_leaf_at_random{1};  // expected of a random order of the same hosts
};
RingPlan ring_of(const Inventory& inventory, const Job& job, const std::vector<HostPlace>& places);

enum class Launcher : std::uint8_t { srun, mpirun, torchrun };
constexpr auto enum_names(Launcher /*tag*/) { return names("srun", "mpirun", "torchrun"); }

Result<std::string> hostfile(const Inventory& inventory, const std::vector<DeviceId>& hosts, Launcher launcher,
                             std::size_t slots);

// Slurm's tree has one leaf for a node, so each unit stands as one switch, and each pod as another.
Result<std::string> slurm_topology(const Inventory& inventory, const Job& job, const std::vector<HostPlace>& places);

}  // namespace starctl::planner
