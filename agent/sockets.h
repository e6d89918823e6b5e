#pragma once

#include <netinet/in.h>

#include "core/os/fd.h"
#include "core/protocol/probe_messages.h"
#include "core/result.h"

namespace starctl::agent {

// Sockets of either IP family.

class SocketAddress {
 public:
  SocketAddress() = default;
  SocketAddress(const IpAddress& address, UdpPort port, std::uint32_t flow_label = 0);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage_); }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  static constexpr socklen_t size() { return sizeof(sockaddr_in6); }
  UdpPort port() const { return ntohs(storage_.sin6_port); }  // both families have it in the same place

 private:
  sockaddr_in6 storage_{};
};

IpAddress ip_address_in(const sockaddr* address);

// `type` is as for socket(2).
Fd new_socket(const IpAddress& family_of, int type);

bool set_option(const Fd& socket, int level, int name, int value);

// An option that has one name for IPv4 and another for IPv6.
struct IpOption {
  int ipv4;
  int ipv6;
};
constexpr IpOption kHopLimitOption{IP_TTL, IPV6_UNICAST_HOPS};
constexpr IpOption kTrafficClassOption{IP_TOS, IPV6_TCLASS};
constexpr IpOption kReceiveErrorsOption{IP_RECVERR, IPV6_RECVERR};
constexpr IpOption kReceiveHopLimitOption{IP_RECVTTL, IPV6_RECVHOPLIMIT};
constexpr IpOption kReceiveTrafficClassOption{IP_RECVTOS, IPV6_RECVTCLASS};
constexpr IpOption kReceiveInterfaceOption{IP_PKTINFO, IPV6_RECVPKTINFO};
bool set_option(const Fd& socket, const IpAddress& family_of, IpOption option, int value);

Outcome bind_to(const Fd& socket, const IpAddress& address, UdpPort port);
bool bind_to_interface(const Fd& socket, std::string_view name);
UdpPort port_of(const Fd& socket);

// Whether the host's routing table has no route for the flow through the flow's own interface.
bool lacks_route(const FlowSpec& flow);

}  // namespace starctl::agent
