#pragma once

#include <map>
#include <optional>
#include <string>

namespace starctl {

// Finds the majority value in each group of comparable things, so that the fleet is its own baseline.
template <class Value, class Group = std::string>
class Norm {
 public:
  void add(const Group& group, const Value& value) {
    ++groups_[group].total;
    ++groups_[group].counts[value];
  }

  std::size_t size(const Group& group) const { return groups_.contains(group) ? groups_.at(group).total : 0; }

  // The value of more than half of the group.
  std::optional<Value> usual(const Group& group) const {
    if (!groups_.contains(group)) return std::nullopt;
    for (const auto& [value, count] : groups_.at(group).counts) {
      if (count * 2 > size(group)) return value;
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
