#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace starctl {

// A YAML value with aliases and << merges resolved. Scalars stay text: `010` is not octal, and `no` is not false.
struct YamlNode {
  enum class Kind : std::uint8_t { nothing, scalar, list, map };

  Kind kind = Kind::nothing;
  int line = 0;
  std::string key{};  // set on a map's children
  std::string text{};
  std::vector<YamlNode> children{};
};

constexpr std::size_t kMaxYamlBytes = std::size_t{8} << 20U;
constexpr std::size_t kMaxYamlValues = 1'000'000;
constexpr std::size_t kMaxYamlDepth = 32;

// Refuses duplicate keys, a second document, and anything beyond the limits above.
Result<YamlNode> parse_yaml(std::string_view file, std::string_view bytes);

}  // namespace starctl
