#include "agent/udp.h"

#include <linux/errqueue.h>
#include <net/if.h>
#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "core/text.h"

namespace starctl::agent {
namespace {

template <class T>
T control_value(const cmsghdr* control) {
  T value{};
  std::memcpy(&value, CMSG_DATA(control), sizeof value);
  return value;
}

void read_control(const cmsghdr* control, Datagram& datagram) {
  const auto is = [&](int level, int type) { return control->cmsg_level == level && control->cmsg_type == type; };
  if (is(IPPROTO_IP, IP_PKTINFO)) datagram.interface_index = control_value<in_pktinfo>(control).ipi_ifindex;
  if (is(IPPROTO_IPV6, IPV6_PKTINFO)) datagram.interface_index = control_value<in6_pktinfo>(control).ipi6_ifindex;
  if (is(IPPROTO_IP, IP_TTL) || is(IPPROTO_IPV6, IPV6_HOPLIMIT))
    datagram.ttl = static_cast<std::uint8_t>(control_value<int>(control));
  if (is(IPPROTO_IP, IP_TOS)) datagram.is_ecn_marked = IPTOS_ECN(control_value<std::uint8_t>(control)) == IPTOS_ECN_CE;
  if (is(IPPROTO_IPV6, IPV6_TCLASS)) datagram.is_ecn_marked = IPTOS_ECN(control_value<int>(control)) == IPTOS_ECN_CE;
  if (is(SOL_SOCKET, SCM_TIMESTAMPNS)) {
    const auto time = control_value<timespec>(control);
    datagram.received_at = std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
  }
  if (!is(IPPROTO_IP, IP_RECVERR) && !is(IPPROTO_IPV6, IPV6_RECVERR)) return;
  const auto error = control_value<sock_extended_err>(control);
  if ((error.ee_origin == SO_EE_ORIGIN_ICMP && error.ee_type == ICMP_TIME_EXCEEDED) ||
      (error.ee_origin == SO_EE_ORIGIN_ICMP6 && error.ee_type == ICMP6_TIME_EXCEEDED))
    datagram.expired_at = ip_address_in(reinterpret_cast<const sockaddr*>(CMSG_DATA(control) + sizeof error));
}

}  // namespace

Fd new_udp_socket(const IpAddress& family_of) { return new_socket(family_of, SOCK_DGRAM | SOCK_NONBLOCK); }

Result<Fd> open_flow_socket(const FlowSpec& flow) {
  const IpAddress& own = flow.from.address;
  const std::string& name = flow.from.name;
  if (own.is_ipv6() != flow.destination.is_ipv6())
    return Error{
        fmt::format("{} and its peer have no address of the same family: one is IPv4 and the other IPv6", name)};
  Fd socket = new_udp_socket(own);
  if (const auto bound = bind_to(socket, own, flow.source_port); !bound) return bound.error();
  const unsigned index = if_nametoindex(name.c_str());
  if (index == 0) return Error{fmt::format("there is no interface {}", name)};
  // A socket tied to an interface never lacks a route: the kernel takes the destination to be on the link, and the
  // packets vanish as if the cable were dead. So the routing table is asked first.
  if (lacks_route(flow)) return Error{fmt::format("{} has no route to the other hosts' ports", name)};
  // Before Linux 5.7, SO_BINDTODEVICE needs a capability. IP_UNICAST_IF never does.
  if (!bind_to_interface(socket, name) &&
      !set_option(socket, own, {IP_UNICAST_IF, IPV6_UNICAST_IF}, static_cast<int>(htonl(index)))) {
    return Error{fmt::format("cannot send from {}: {}", name, errno_text(errno))};
  }
  // Ignore the cached path MTU, because full-size probes are meant to find a link with a small MTU.
  static_assert(IP_PMTUDISC_PROBE == IPV6_PMTUDISC_PROBE);
  set_option(socket, own, {IP_MTU_DISCOVER, IPV6_MTU_DISCOVER}, IP_PMTUDISC_PROBE);
  set_option(socket, own, kTrafficClassOption, flow.from.traffic_class);
  // The socket stays unconnected. A connected socket gives its packets a random hash, which Linux routers would use.
  return socket;
}

bool send_datagram(const Fd& socket, std::span<const char> payload, const SocketAddress& to) {
  return sendto(socket.get(), payload.data(), payload.size(), 0, to.get(), SocketAddress::size()) >= 0;
}

std::optional<Datagram> receive_datagram(const Fd& socket, std::string_view token, int flags, std::span<char> body) {
  Datagram datagram;
  std::array<char, kBthBytes + kDethBytes + kPacketHeaderBytes> head{};
  alignas(cmsghdr) std::array<char, 512> controls{};
  const std::size_t room = body.empty() ? head.size() : kPacketHeaderBytes;
  std::array<iovec, 2> parts{{{head.data(), room}, {body.data(), body.size()}}};
  msghdr message{
      datagram.from.get(), SocketAddress::size(), parts.data(), parts.size(), controls.data(), controls.size(), 0};
  const ssize_t size = recvmsg(socket.get(), &message, flags);
  if (size < 0) return std::nullopt;
  const std::string_view start(head.data(), std::min(static_cast<std::size_t>(size), room));
  for (const std::size_t offset : {std::size_t{0}, kBthBytes, kBthBytes + kDethBytes}) {
    if (!datagram.packet && offset < start.size()) datagram.packet = read_packet(start.substr(offset), token);
  }
  datagram.body_bytes = static_cast<std::size_t>(size) - start.size();
  for (cmsghdr* control = CMSG_FIRSTHDR(&message); control != nullptr; control = CMSG_NXTHDR(&message, control))
    read_control(control, datagram);
  return datagram;
}

void answer_ping(const Fd& socket, std::string_view token, const Datagram& datagram) {
  if (!datagram.packet || datagram.packet->kind != PacketKind::ping) return;
  std::array<char, kPacketHeaderBytes> answer{};
  write_packet(answer, token, {PacketKind::pong, datagram.ttl, datagram.packet->burst, datagram.packet->sequence});
  send_datagram(socket, answer, datagram.from);
}

}  // namespace starctl::agent
