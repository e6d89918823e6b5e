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
    ++sizes_[group];
    ++counts_[group][value];
  }

  std::size_t size(const Group& group) const { return sizes_.contains(group) ? sizes_.at(group) : 0; }

  // The value of more than half of the group.
  std::optional<Value> usual(const Group& group) const {
    if (!counts_.contains(group)) return std::nullopt;
    for (const auto& [value, count] : counts_.at(group)) {
      if (count * 2 > size(group)) return value;
    }
    return std::nullopt;
  }

 private:
  std::map<Group, std::size_t> sizes_;
  std::map<Group, std::map<Value, std::size_t>> counts_;
};

}  // namespace starctl
