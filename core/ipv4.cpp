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

std::string to_string(Ipv4 address) {
  const auto bits = address.bits;
  return fmt::format("{}.{}.{}.{}", bits >> 24U, bits >> 16U & 255U, bits >> 8U & 255U, bits & 255U);
}

}  // namespace starctl
