#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace starctl {

// A vendor tool's parsed output, with its own keys and order. Looking up a missing key returns an empty tree.
struct FactTree {
  enum class Shape : std::uint8_t { nothing, text, literal, map, list };  // a literal is a JSON number or boolean

  Shape shape = Shape::nothing;
  std::string key{};
  std::string text{};
  std::vector<FactTree> children{};

  bool exists() const { return shape != Shape::nothing; }
  const FactTree& operator[](std::string_view wanted) const;
  const FactTree& first_of(std::initializer_list<std::string_view> keys) const;

  // The returned references are valid until another child is added to this tree.
  FactTree& add(std::string_view child_key, Shape child_shape = Shape::map);
  FactTree& list(std::string_view child_key);                         // made on first use
  FactTree& set(std::string_view child_key, std::string_view value);  // returns this tree
};

}  // namespace starctl
