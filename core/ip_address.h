#pragma once

#include <array>

#include "core/ipv4.h"

namespace starctl {

// An IPv4 or IPv6 address. IPv4 is stored as ::ffff:a.b.c.d, which is also its RoCE GID.
struct IpAddress {
  IpAddress(Ipv4 address = {});

  std::array<std::uint8_t, 16> bytes{};

  std::optional<Ipv4> as_ipv4() const;
  bool is_ipv6() const { return !as_ipv4(); }
  bool is_link_local() const { return bytes[0] == 0xFE && (bytes[1] & 0xC0U) == 0x80; }  // in fe80::/10

  auto operator<=>(const IpAddress&) const = default;
};

std::optional<IpAddress> parse_ip_address(std::string_view text);
std::string to_string(const IpAddress& address);

// The address in "ADDRESS/PREFIX", if it is an IPv6 address that other links can reach.
std::optional<IpAddress> parse_routable_ipv6(std::string_view text);

}  // namespace starctl
