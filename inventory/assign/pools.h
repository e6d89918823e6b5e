#pragma once

#include "core/ip_address.h"
#include "core/result.h"

namespace starctl {

using Asn = std::uint32_t;

struct AsnRange {
  Asn first = 0;
  Asn last = 0;
  bool operator==(const AsnRange&) const = default;
};

// The pools that `inventory assign` takes from.
Result<InterfaceAddress> parse_address_pool(std::string_view text);   // an IPv4 or IPv6 network
Result<InterfaceAddress> parse_loopback_pool(std::string_view text);  // an IPv4 network
Result<AsnRange> parse_asn_pool(std::string_view text);               // FIRST-LAST
std::string to_string(AsnRange range);

}  // namespace starctl
