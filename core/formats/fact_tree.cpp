#include "core/formats/fact_tree.h"

#include <algorithm>

namespace starctl {

const FactTree& FactTree::operator[](std::string_view wanted) const {
  static const FactTree nothing;
  const auto found = std::ranges::find(children, wanted, &FactTree::key);
  return found == children.end() ? nothing : *found;
}

const FactTree& FactTree::first_of(std::initializer_list<std::string_view> keys) const {
  for (const auto each : keys) {
    if ((*this)[each].exists()) return (*this)[each];
  }
  return (*this)[*keys.begin()];
}

FactTree& FactTree::add(std::string_view child_key, Shape child_shape) {
  if (shape != Shape::list) shape = Shape::map;
  return children.emplace_back(FactTree{child_shape, std::string(child_key)});
}

FactTree& FactTree::list(std::string_view child_key) {
  for (FactTree& child : children) {
    if (child.key == child_key && child.shape == Shape::list) return child;
  }
  return add(child_key, Shape::list);
}

FactTree& FactTree::set(std::string_view child_key, std::string_view value) {
  add(child_key, Shape::text).text = value;
  return *this;
}

}  // namespace starctl
