#pragma once

#include <map>
#include <optional>
#include <string>

#include "checks/check.h"

namespace starctl {

// What is usual within each group of like things: the fleet as its own baseline.
template <class Value, class Group = std::string>
class Norm {
 public:
  void add(const Group& group, const Value& value) {
    Votes& votes = groups_[group];
    ++votes.total;
    ++votes.counts[value];
  }

  std::size_t size(const Group& group) const { return groups_.contains(group) ? groups_.at(group).total : 0; }

  // The value of more than half of the group.
  std::optional<Value> usual(const Group& group) const {
    if (!groups_.contains(group)) return std::nullopt;
    const Votes& votes = groups_.at(group);
    for (const auto& [value, count] : votes.counts) {
      if (count * 2 > votes.total) return value;
    }
    return std::nullopt;
  }

 private:
  struct Votes {
    std::size_t total = 0;
    std::map<Value, std::size_t> counts;
  };
  std::map<Group, Votes> groups_;
};

// Warns of each host whose value is not that of most hosts with the same profile. `read` gives a Result<string>.
template <class Read>
void compare_with_siblings(const Cluster& cluster, Findings& findings, const Read& read) {
  Norm<std::string> norm;
  for (const DeviceId host : cluster.hosts) {
    if (const auto value = read(cluster.facts[host])) norm.add(cluster.inventory[host].profile, *value);
  }
  for (const DeviceId host : cluster.hosts) {
    const std::string& group = cluster.inventory[host].profile;
    const auto value = read(cluster.facts[host]);
    const auto usual = norm.usual(group);
    if (!value) {
      findings.on(host).error(value.error());
    } else if (norm.size(group) == 1) {
      findings.on(host).skip(*value + "; there is no other host to compare with");
    } else if (usual == *value) {
      findings.on(host).pass(*value);
    } else {
      findings.on(host).warn(usual ? *usual + ", as on most hosts" : "the same on every host", *value);
    }
  }
}

}  // namespace starctl
