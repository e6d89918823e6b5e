#pragma once

#include <deque>
#include <map>
#include <string>

#include "diagnose/probe_rows.h"

namespace starctl {

// A recorded hop that no planned cable explains, and that cannot be traced to a planned port.
struct OffPlan {
  DeviceId device{};
  std::string port{};  // a port that is not in the plan; empty if it is not known
  std::optional<DeviceId> from{};
  auto operator<=>(const OffPlan&) const = default;
};

// Fits each row's hops to the planned cabling.
class RecordedPaths {
 public:
  // `readers` is the number of objects that share the memory limit for guessed paths.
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
