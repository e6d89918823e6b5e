#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ip_address.h"
#include "inventory/profiles/profile.h"

namespace starctl {

enum class LinkState : std::uint8_t { up, no_link, disabled, initialising };
constexpr auto enum_names(LinkState /*tag*/) { return names("up", "no link", "disabled", "link up but not active"); }

// A network interface, or the port of an InfiniBand adapter.
struct Interface {
  std::string name;
  std::optional<LinkState> state{};
  std::optional<Speed> speed{};
  std::optional<std::uint32_t> mtu{};
  std::vector<InterfaceAddress> addresses{};  // IPv4
  std::string pci_address{};
  bool is_rdma_device = false;
  std::string master{};  // the bond or VRF that it belongs to
  bool half_duplex = false;
  std::vector<InterfaceAddress> ipv6_addresses{};  // without the link-local ones
  std::string parent{};  // for a VLAN or virtual function: the interface that carries its packets

  bool has_address() const { return !addresses.empty() || !ipv6_addresses.empty(); }
};

// For an Interface or a LinkPort: its addresses of the same family as `like`, and of both families.
const std::vector<InterfaceAddress>& addresses_like(const auto& interface, const IpAddress& like) {
  return like.is_ipv6() ? interface.ipv6_addresses : interface.addresses;
}
std::vector<InterfaceAddress> all_addresses(const auto& interface) {
  auto all = interface.addresses;
  all.insert(all.end(), interface.ipv6_addresses.begin(), interface.ipv6_addresses.end());
  return all;
}

// Adds "ADDRESS/PREFIX" to an Interface or a LinkPort, unless it is an IPv6 address that other links cannot reach.
void add_address(std::string_view text, auto& interface) {
  const auto address = parse_interface_address(text);
  if (!address || address->ip.is_link_local() || address->ip == address_numbered(1)) return;
  (address->ip.is_ipv6() ? interface.ipv6_addresses : interface.addresses).push_back(*address);
}

enum class LinkLayer : std::uint8_t { infiniband, ethernet, other };
constexpr auto enum_names(LinkLayer /*tag*/) { return names("InfiniBand", "Ethernet", "other"); }

struct Gid {
  std::uint64_t index = 0;
  bool is_roce_v2 = false;
  bool is_ipv4 = false;
  bool is_link_local = false;

  bool routable() const { return is_roce_v2 && !is_link_local; }
};

struct RdmaPort {
  std::string device;
  int number = 1;
  std::string model{};
  std::string board{};
  std::string firmware{};
  std::string guid{};
  std::string card{};  // the same for the ports of one card, where that is known
  std::string pci_address{};
  std::string interface {};
  bool is_virtual_function = false;
  LinkLayer layer = LinkLayer::other;
  std::optional<LinkState> state{};
  std::optional<Speed> rate{};
  Count mtu{};
  std::optional<std::vector<Gid>> gids{};
  bool is_software = false;  // Soft-RoCE, whose speed depends on the CPU

  // The GID index that NCCL would choose: the first routable GID, with IPv4 preferred to IPv6.
  Count preferred_gid() const {
    if (!gids) return std::nullopt;
    Count first;
    for (const Gid& gid : *gids) {
      if (gid.routable() && gid.is_ipv4) return gid.index;
      if (gid.routable() && !first) first = gid.index;
    }
    return first;
  }
  std::string name() const { return number == 1 ? device : device + "/" + std::to_string(number); }
};

struct NicFirmware {
  std::string pci_address;
  std::string driver;
  std::string version;
};

struct Counter {
  std::uint64_t total = 0;
  std::uint64_t rise = 0;  // between two samples
};

struct NicCounters {
  std::optional<Micros> interval{};                                 // empty for a single sample
  std::map<std::string, std::map<std::string, Counter>> by_port{};  // by RDMA port or interface, then by name
};

struct OpticalModule {
  std::string part{};
  std::string serial{};
  std::optional<Celsius> temperature{};
  std::vector<double> received_dbm{};  // by lane; empty for copper
  std::vector<double> sent_dbm{};
  std::optional<double> low_alarm_dbm{};
  std::optional<double> high_alarm_dbm{};
  std::optional<Celsius> high_alarm_temperature{};
  std::vector<std::string> alarms{};
  std::vector<std::string> warnings{};
};

using Priorities = std::vector<std::uint64_t>;

// The priority of each DSCP, where it has one.
using DscpMap = std::array<std::optional<std::uint8_t>, 64>;

// A NIC's congestion control settings, if its driver shows them.
struct Dcqcn {
  Priorities notifying{};  // the priorities on which the port sends CNPs
  Priorities reacting{};   // the priorities on which it slows down for CNPs
  std::map<std::string, std::string> parameters{};
};

// A command's result for each interface.
template <class T>
using PerInterface = std::map<std::string, Result<T>>;

struct RoutingRule {
  std::optional<InterfaceAddress> source;
  std::string interface;  // the rule matches sockets that are bound to this interface
  std::string table;
};

struct Route {
  std::string table;
  std::string destination;
  std::string interface;
};

struct RoutingTables {
  std::vector<RoutingRule> rules{};
  std::vector<Route> routes{};
};

// Each is the greater of the interface's own value and that of `all`, as the kernel applies them.
struct Ipv4Settings {
  int rp_filter = 0;
  int arp_ignore = 0;
  int arp_announce = 0;
  int arp_filter = 0;
};

struct BondMember {
  std::string name;
  bool up = false;
  std::optional<Speed> speed{};
  std::string aggregator{};
};

struct Bond {
  std::string name;
  std::vector<BondMember> members{};
};

struct InterruptSpread {
  std::string device;
  std::size_t local = 0;  // may run on a CPU of the device's own NUMA node
  std::size_t remote = 0;
};

// The largest RDMA MTU that fits with RoCEv2's headers.
constexpr std::uint64_t roce_mtu_within(std::uint64_t ip_mtu) {
  constexpr std::uint64_t kHeaders = 88;
  std::uint64_t mtu = 4096;
  while (mtu > 256 && mtu + kHeaders > ip_mtu) mtu /= 2;
  return mtu;
}

}  // namespace starctl
