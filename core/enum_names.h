#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace starctl {

// An enum gets its spellings from a function `enum_names(E)` beside it, listed in the enum's order.
template <class... Names>
constexpr auto names(Names... spellings) {
  return std::array<std::string_view, sizeof...(Names)>{spellings...};
}

template <class E>
concept NamedEnum = requires(E value) {
  enum_names(value);
};

template <NamedEnum E>
constexpr std::string_view name_of(E value) {
  return enum_names(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum E>
constexpr std::optional<E> parse_enum(std::string_view text) {
  const auto spellings = enum_names(E{});
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    if (spellings[i] == text) return static_cast<E>(i);
  }
  return std::nullopt;
}

template <NamedEnum E>
std::vector<std::string> all_names() {
  const auto spellings = enum_names(E{});
  return {spellings.begin(), spellings.end()};
}

}  // namespace starctl
