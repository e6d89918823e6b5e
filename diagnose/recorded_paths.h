#pragma once

#include <deque>
#include <map>
#include <string>

#include "diagnose/probe_rows.h"

namespace starctl {

// Recorded hops that no cable of the plan joins, where no planned port is pinned down.
struct OffPlan {
  DeviceId device{};
  std::string port{};  // which the plan lacks; blank where it is not known
  std::optional<DeviceId> from{};
  auto operator<=>(const OffPlan&) const = default;
};

// Reads each row's hops against the plan.
class RecordedPaths {
 public:
  // So many share the memory that guessed paths may take.
  RecordedPaths(const Inventory& inventory, std::size_t readers);

  // Null where the row contradicts the plan. The path lives as long as this object.
  const Path* path_of(const ProbeRow& row);

  std::map<CableId, Miswiring> miswirings;
  std::map<OffPlan, int> off_plan;  // each with the first line that shows it

 private:
  std::optional<Path> unknown_path(const Topology& topology, const ProbeRow& row, std::size_t hops);
  void note_contradiction(const Topology& topology, const ProbeRow& row);

  const Inventory& inventory_;
  std::vector<Topology> topologies_;
  std::deque<Path> paths_;
  std::map<std::pair<DeviceId, DeviceId>, std::optional<Path>> between_leaves_;
  std::size_t guessed_crossings_ = 0;
  std::size_t most_guessed_crossings_;
};

}  // namespace starctl
