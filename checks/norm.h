#pragma once

#include <map>
#include <optional>
#include <string>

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

}  // namespace starctl
