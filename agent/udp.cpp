#include "agent/udp.h"

#include <linux/errqueue.h>  // it needs timespec, which udp.h has brought
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/ip_icmp.h>
#include <sys/socket.h>

#include "core/files.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

// A socket tied to an interface never lacks a route: the kernel takes the destination to be on the link, and the
// packets vanish as if the cable were dead. So the routing table is asked first.
bool lacks_route(const FlowSpec& flow, unsigned interface_index) {
  struct Attribute {
    rtattr header;
    std::uint32_t value;
  };
  struct Query {
    nlmsghdr header;
    rtmsg route;
    std::array<Attribute, 3> attributes;
  };
  const Query query{{.nlmsg_len = sizeof(Query), .nlmsg_type = RTM_GETROUTE, .nlmsg_flags = NLM_F_REQUEST},
                    {.rtm_family = AF_INET, .rtm_dst_len = 32, .rtm_src_len = 32, .rtm_flags = RTM_F_FIB_MATCH},
                    {{{{sizeof(Attribute), RTA_DST}, htonl(flow.destination.bits)},
                      {{sizeof(Attribute), RTA_SRC}, htonl(flow.from.address.bits)},
                      {{sizeof(Attribute), RTA_OIF}, interface_index}}}};
  struct {
    nlmsghdr header;
    int error;
  } answer{};
  const Fd netlink(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  if (send(netlink.get(), &query, sizeof query, 0) < 0) return false;
  if (recv(netlink.get(), &answer, sizeof answer, MSG_DONTWAIT) < 0) return false;
  return answer.header.nlmsg_type == NLMSG_ERROR && (answer.error == -EHOSTUNREACH || answer.error == -ENETUNREACH);
}

template <class T>
T control_value(const cmsghdr* control, std::size_t offset = 0) {
  T value{};
  std::memcpy(&value, CMSG_DATA(control) + offset, sizeof value);
  return value;
}

}  // namespace

sockaddr_in socket_address(Ipv4 address, UdpPort port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(address.bits)}};
}

bool set_option(const Fd& socket, int level, int name, int value) {
  return setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

Outcome bind_to(const Fd& socket, Ipv4 address, UdpPort port) {
  const sockaddr_in local = socket_address(address, port);
  if (socket && bind(socket.get(), reinterpret_cast<const sockaddr*>(&local), sizeof local) == 0) return Done{};
  return Error{concat("cannot use UDP port ", port, " of ", to_string(address), ": ", errno_text(errno))};
}

bool bind_to_interface(const Fd& socket, std::string_view name) {
  return setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, name.data(), static_cast<socklen_t>(name.size())) == 0;
}

Fd new_udp_socket() {
  const auto open = [] { return Fd(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); };
  Fd opened = open();
  if (opened || errno != EMFILE) return opened;
  // Raised only on need, so that the limits that checks read are still the login's own.
  raise_open_file_limit();
  return open();
}

Result<Fd> open_flow_socket(const FlowSpec& flow) {
  Fd socket = new_udp_socket();
  if (const auto bound = bind_to(socket, flow.from.address, flow.source_port); !bound) return bound.error();
  const std::string& name = flow.from.name;
  const unsigned index = if_nametoindex(name.c_str());
  if (index == 0) return Error{concat("there is no interface ", name)};
  if (lacks_route(flow, index)) return Error{concat(name, " has no route to the other hosts' ports")};
  // Before Linux 5.7 the first needs a capability; the second never does.
  if (!bind_to_interface(socket, name) &&
      !set_option(socket, IPPROTO_IP, IP_UNICAST_IF, static_cast<int>(htonl(index)))) {
    return Error{concat("cannot send from ", name, ": ", errno_text(errno))};
  }
  // A learnt path MTU is ignored: a narrow link is what full-size probes are there to find.
  set_option(socket, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE);
  // It stays unconnected. A connected socket stamps a random hash on its packets, which Linux routers would follow.
  return socket;
}

bool send_datagram(const Fd& socket, std::span<const char> payload, const sockaddr_in& to) {
  return sendto(socket.get(), payload.data(), payload.size(), 0, reinterpret_cast<const sockaddr*>(&to), sizeof to) >=
         0;
}

std::optional<Datagram> receive_datagram(const Fd& socket, std::string_view token, int flags, std::span<char> body) {
  Datagram datagram;
  std::array<char, kPacketHeaderBytes> payload{};
  alignas(cmsghdr) std::array<char, 256> controls{};
  std::array<iovec, 2> parts{{{payload.data(), payload.size()}, {body.data(), body.size()}}};
  msghdr message{&datagram.from, sizeof datagram.from, parts.data(), parts.size(), controls.data(), controls.size(), 0};
  const ssize_t size = recvmsg(socket.get(), &message, flags);
  if (size < 0) return std::nullopt;
  const std::size_t header = std::min(static_cast<std::size_t>(size), payload.size());
  datagram.packet = read_packet({payload.data(), header}, token);
  datagram.body_bytes = static_cast<std::size_t>(size) - header;
  for (cmsghdr* control = CMSG_FIRSTHDR(&message); control != nullptr; control = CMSG_NXTHDR(&message, control)) {
    if (control->cmsg_level != IPPROTO_IP) continue;
    if (control->cmsg_type == IP_PKTINFO) datagram.interface_index = control_value<in_pktinfo>(control).ipi_ifindex;
    if (control->cmsg_type == IP_TTL) datagram.ttl = static_cast<std::uint8_t>(control_value<int>(control));
    if (control->cmsg_type != IP_RECVERR) continue;
    const auto error = control_value<sock_extended_err>(control);
    if (error.ee_origin == SO_EE_ORIGIN_ICMP && error.ee_type == ICMP_TIME_EXCEEDED) {
      datagram.expired_at = Ipv4{ntohl(control_value<sockaddr_in>(control, sizeof error).sin_addr.s_addr)};
    }
  }
  return datagram;
}

void answer_ping(const Fd& socket, std::string_view token, const Datagram& datagram) {
  if (!datagram.packet || datagram.packet->kind != PacketKind::ping) return;
  std::array<char, kPacketHeaderBytes> answer{};
  write_packet(answer, token, {PacketKind::pong, datagram.ttl, datagram.packet->burst, datagram.packet->sequence});
  send_datagram(socket, answer, datagram.from);
}

UdpPort port_of(const Fd& socket) {
  sockaddr_in local{};
  socklen_t size = sizeof local;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&local), &size);
  return ntohs(local.sin_port);
}

}  // namespace starctl::agent
