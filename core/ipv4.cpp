#include "core/ipv4.h"

#include "core/text.h"

namespace starctl {

std::optional<Ipv4> parse_ipv4(std::string_view text) {
  Ipv4 address;
  const char* at = text.data();
  const char* const end = at + text.size();
  for (int index = 0; index < 4; ++index) {
    std::uint8_t octet = 0;
    const auto [stop, error] = std::from_chars(at, end, octet);
    if (error != std::errc{} || (index < 3 ? stop == end || *stop != '.' : stop != end)) return std::nullopt;
    address.bits = address.bits << 8U | octet;
    at = index < 3 ? stop + 1 : stop;
  }
  return address;
}

std::optional<InterfaceAddress> parse_interface_address(std::string_view text) {
  const auto slash = text.find('/');
  const auto ip = parse_ipv4(text.substr(0, slash));
  const auto prefix = parse_number<std::uint8_t>(slash == std::string_view::npos ? "32" : text.substr(slash + 1));
  if (!ip || !prefix || *prefix > 32) return std::nullopt;
  return InterfaceAddress{*ip, *prefix};
}

std::string to_string(Ipv4 address) {
  const auto bits = address.bits;
  return fmt::format("{}.{}.{}.{}", bits >> 24U, bits >> 16U & 255U, bits >> 8U & 255U, bits & 255U);
}

std::string to_string(InterfaceAddress address) {
  return fmt::format("{}/{}", to_string(address.ip), unsigned{address.prefix});
}

std::optional<Ipv4> point_to_point_peer(InterfaceAddress address) {
  if (address.prefix == 31) return Ipv4{address.ip.bits ^ 1U};
  if (address.prefix == 30) return Ipv4{address.ip.bits ^ 3U};
  return std::nullopt;
}

}  // namespace starctl
