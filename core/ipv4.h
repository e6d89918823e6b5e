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

struct InterfaceAddress {
  Ipv4 ip;
  std::uint8_t prefix = 32;
  auto operator<=>(const InterfaceAddress&) const = default;
};

std::optional<Ipv4> parse_ipv4(std::string_view text);
std::optional<InterfaceAddress> parse_interface_address(std::string_view text);  // the prefix may be left out
std::string to_string(Ipv4 address);
std::string to_string(InterfaceAddress address);

// The only other address of a /31 or /30.
std::optional<Ipv4> point_to_point_peer(InterfaceAddress address);

}  // namespace starctl
