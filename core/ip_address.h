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

// An address as a number, for arithmetic. IPv4 is in the lowest 32 bits.
__extension__ using AddressNumber = unsigned __int128;
AddressNumber number_of(const IpAddress& address);
IpAddress address_numbered(AddressNumber number);

// An address with its prefix length. It also describes a network.
struct InterfaceAddress {
  IpAddress ip;
  std::uint8_t prefix = 32;

  unsigned host_bits() const { return (ip.is_ipv6() ? 128U : 32U) - prefix; }
  bool has_prefix() const { return host_bits() > 0; }
  bool contains(const IpAddress& other) const;  // whether it is in the same network

  auto operator<=>(const InterfaceAddress&) const = default;
};

std::optional<InterfaceAddress> parse_interface_address(std::string_view text);  // the prefix may be left out
std::string to_string(const InterfaceAddress& address);
InterfaceAddress network_of(const InterfaceAddress& address);
// The only other address of a /31 or /30, or of a /127 or /126.
std::optional<IpAddress> point_to_point_peer(const InterfaceAddress& address);

}  // namespace starctl
