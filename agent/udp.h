#pragma once

#include <span>

#include "agent/probe_packet.h"
#include "agent/sockets.h"

namespace starctl::agent {

Fd new_udp_socket(const IpAddress& family_of);

// A socket whose packets have the flow's five-tuple and traffic class, leave by its interface and are never fragmented.
Result<Fd> open_flow_socket(const FlowSpec& flow);

// On false, errno says why.
bool send_datagram(const Fd& socket, std::span<const char> payload, const SocketAddress& to);

struct Datagram {
  std::optional<ProbePacket> packet;  // empty without the token, or where an ICMP error quotes too little
  SocketAddress from{};
  unsigned interface_index = 0;
  std::uint8_t ttl = 0;
  bool is_ecn_marked = false;
  Nanos received_at{};  // by the kernel's clock, on a socket with SO_TIMESTAMPNS
  std::size_t body_bytes = 0;
  std::optional<IpAddress> expired_at;  // from the error queue: the router that dropped it for its TTL
};

// Returns nothing if no packet is waiting. `flags` may be MSG_ERRQUEUE. If `body` is given, it receives what follows
// the probe header. Otherwise the probe header may come after RoCE headers.
std::optional<Datagram> receive_datagram(const Fd& socket, std::string_view token, int flags = 0,
                                         std::span<char> body = {});

// Sends a pong if the datagram is a ping.
void answer_ping(const Fd& socket, std::string_view token, const Datagram& datagram);

}  // namespace starctl::agent
