#include "core/ip_address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>

#include "core/text.h"

namespace starctl {
namespace {

constexpr std::array<std::uint8_t, 12> kMappedPrefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};

}  // namespace

IpAddress::IpAddress(Ipv4 address) {
  const std::uint32_t bits = htonl(address.bits);
  std::copy(kMappedPrefix.begin(), kMappedPrefix.end(), bytes.begin());
  std::memcpy(&bytes[kMappedPrefix.size()], &bits, sizeof bits);
}

std::optional<Ipv4> IpAddress::as_ipv4() const {
  if (!std::equal(kMappedPrefix.begin(), kMappedPrefix.end(), bytes.begin())) return std::nullopt;
  std::uint32_t bits = 0;
  std::memcpy(&bits, &bytes[kMappedPrefix.size()], sizeof bits);
  return Ipv4{ntohl(bits)};
}

std::optional<IpAddress> parse_ip_address(std::string_view text) {
  if (const auto ipv4 = parse_ipv4(text)) return *ipv4;
  IpAddress address;
  if (inet_pton(AF_INET6, std::string(text).c_str(), address.bytes.data()) != 1) return std::nullopt;
  return address;
}

std::string to_string(const IpAddress& address) {
  if (const auto ipv4 = address.as_ipv4()) return to_string(*ipv4);
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, address.bytes.data(), text.data(), text.size());
}

AddressNumber number_of(const IpAddress& address) {
  AddressNumber number = 0;
  for (const std::uint8_t byte : address.bytes) number = number << 8U | byte;
  return number;
}

IpAddress address_numbered(AddressNumber number) {
  IpAddress address;
  for (auto byte = address.bytes.rbegin(); byte != address.bytes.rend(); ++byte, number >>= 8U)
    *byte = static_cast<std::uint8_t>(number);
  return address;
}

bool InterfaceAddress::contains(const IpAddress& other) const {
  return other.is_ipv6() == ip.is_ipv6() && network_of({other, prefix}) == network_of(*this);
}

std::optional<InterfaceAddress> parse_interface_address(std::string_view text) {
  const auto slash = text.find('/');
  const auto ip = parse_ip_address(text.substr(0, slash));
  if (!ip) return std::nullopt;
  const std::uint8_t longest = ip->is_ipv6() ? 128 : 32;
  const auto prefix = slash == std::string_view::npos ? longest : parse_number<std::uint8_t>(text.substr(slash + 1));
  if (!prefix || *prefix > longest) return std::nullopt;
  return InterfaceAddress{*ip, *prefix};
}

std::string to_string(const InterfaceAddress& address) {
  return fmt::format("{}/{}", to_string(address.ip), unsigned{address.prefix});
}

InterfaceAddress network_of(const InterfaceAddress& address) {
  const unsigned bits = address.host_bits();
  return {address_numbered(bits < 128 ? number_of(address.ip) >> bits << bits : 0), address.prefix};
}

std::optional<IpAddress> point_to_point_peer(const InterfaceAddress& address) {
  if (address.host_bits() == 1) return address_numbered(number_of(address.ip) ^ 1U);
  if (address.host_bits() == 2) return address_numbered(number_of(address.ip) ^ 3U);
  return std::nullopt;
}

}  // namespace starctl
