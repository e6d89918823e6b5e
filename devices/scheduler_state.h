#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace starctl {

struct NodeState {
  bool is_drained = false;
  std::string reason{};
  bool is_down = false;

  static constexpr std::string_view kOwnMark = "starctl: ";
  bool is_by_starctl() const { return reason.starts_with(kOwnMark); }
};

struct RunningJob {
  std::string name;
  std::vector<std::string> hosts;
};

// Nodes and jobs use the scheduler's own host names.
struct SchedulerState {
  std::map<std::string, NodeState> nodes{};
  std::vector<RunningJob> jobs{};

  // Finds the node of an inventory host. Either name may include a domain.
  std::optional<std::string> node_named(const std::string& host) const;
};

}  // namespace starctl
