#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace starctl {

struct Ipv4 {
  std::uint32_t bits = 0;  // host byte order
  auto operator<=>(const Ipv4&) const = default;
};

std::optional<Ipv4> parse_ipv4(std::string_view text);
std::string to_string(Ipv4 address);

}  // namespace starctl
