#pragma once

#include <set>

#include "core/ip_address.h"
#include "inventory/inventory.h"

namespace starctl::lab {

// Ways in which a lab's fabric may differ from the default: numbered IPv4 links, and switches as they ship.
enum class FabricOption : std::uint8_t { unnumbered, evpn, ipv6, vlan, queue_pair_hash, helpful_icmp };
constexpr auto enum_names(FabricOption /*tag*/) {
  return names("unnumbered", "evpn", "ipv6", "vlan", "queue-pair-hash", "helpful-icmp");
}

using FabricStyle = std::set<FabricOption>;

// Names with commas between them.
Result<FabricStyle> parse_fabric_style(std::string_view text);

// These two run inside the lab.
Outcome store_fabric_style(const FabricStyle& style);
bool fabric_has(FabricOption option);

// From 2001:2::/48, which is set aside for benchmarks.
constexpr const char* kIpv6FabricNetwork = "2001:2::/48";
IpAddress fabric_address_of(PortId port);   // in the fabric's family
std::string fabric_prefix_of(PortId port);  // the same with its length
std::string fabric_network_of(CableId cable);

// The port's own interface or, under `vlan`, the one on top of a host's port.
std::string addressed_interface_of(const Inventory& inventory, PortId port);

}  // namespace starctl::lab
