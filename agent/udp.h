#pragma once

#include <netinet/in.h>

#include <optional>
#include <span>

#include "agent/probe_packet.h"
#include "core/fd.h"
#include "core/messages.h"

namespace starctl::agent {

sockaddr_in socket_address(Ipv4 address, UdpPort port);
bool set_option(const Fd& socket, int level, int name, int value);
Outcome bind_to(const Fd& socket, Ipv4 address, UdpPort port);
bool bind_to_interface(const Fd& socket, std::string_view name);
Fd new_udp_socket();
UdpPort port_of(const Fd& socket);

// A socket whose packets have the flow's five-tuple, leave by its interface and are never fragmented.
Result<Fd> open_flow_socket(const FlowSpec& flow);

// On false, errno says why.
bool send_datagram(const Fd& socket, std::span<const char> payload, const sockaddr_in& to);

struct Datagram {
  std::optional<ProbePacket> packet;  // empty without the token, or where an ICMP error quotes too little
  sockaddr_in from{};
  unsigned interface_index = 0;
  std::uint8_t ttl = 0;
  std::size_t body_bytes = 0;
  std::optional<Ipv4> expired_at;  // from the error queue: the router that dropped it for its TTL
};

// Empty when nothing is waiting. `flags` may be MSG_ERRQUEUE. What follows the header goes to `body`.
std::optional<Datagram> receive_datagram(const Fd& socket, std::string_view token, int flags = 0,
                                         std::span<char> body = {});

// Does nothing for any other packet.
void answer_ping(const Fd& socket, std::string_view token, const Datagram& datagram);

}  // namespace starctl::agent
