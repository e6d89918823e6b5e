#include "inventory/assign/pools.h"

#include <algorithm>

#include "core/text.h"

namespace starctl {
namespace {

// "This network", loopback, link-local and multicast addresses.
constexpr std::array kUnroutable = {"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3",
                                    "::/8",      "fe80::/10",   "ff00::/8"};

}  // namespace

Result<InterfaceAddress> parse_address_pool(std::string_view text) {
  const auto pool = parse_interface_address(text);
  if (!pool || !pool->has_prefix())
    return Error{fmt::format("'{}' is not a network such as 10.16.0.0/12 or 2001:db8::/48", text)};
  if (network_of(*pool) != *pool)
    return Error{
        fmt::format("'{}' is not the start of a network; did you mean {}?", text, to_string(network_of(*pool)))};
  for (const char* name : kUnroutable) {
    if (const auto reserved = parse_interface_address(name);
        reserved && (reserved->contains(pool->ip) || pool->contains(reserved->ip)))
      return Error{fmt::format("{} overlaps {}, which cannot be routed", text, name)};
  }
  return *pool;
}

Result<InterfaceAddress> parse_loopback_pool(std::string_view text) {
  auto pool = parse_address_pool(text);
  if (pool && pool->ip.is_ipv6())
    return Error{fmt::format("'{}' is not an IPv4 network; a loopback is also the BGP router id, so it is IPv4", text)};
  return pool;
}

Result<AsnRange> parse_asn_pool(std::string_view text) {
  const auto ends = split(text, '-');
  const Asn first = parse_number<Asn>(trim(ends.front())).value_or(0);
  const Asn last = ends.size() == 2 ? parse_number<Asn>(trim(ends.back())).value_or(0) : 0;
  if (first == 0 || last < first) return Error{fmt::format("'{}' is not a range of ASNs such as 65001-65534", text)};
  return AsnRange{first, last};
}

std::string to_string(AsnRange range) { return fmt::format("{}-{}", range.first, range.last); }

}  // namespace starctl
