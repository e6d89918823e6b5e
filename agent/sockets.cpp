#include "agent/sockets.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/socket.h>

#include <cstring>

#include "core/os/files.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

void add_attribute(std::string& message, unsigned short type, const void* value, std::size_t size) {
  const rtattr header{static_cast<unsigned short>(RTA_LENGTH(size)), type};
  message.append(reinterpret_cast<const char*>(&header), sizeof header).append(static_cast<const char*>(value), size);
}

}  // namespace

SocketAddress::SocketAddress(const IpAddress& address, UdpPort port, std::uint32_t flow_label) {
  if (const auto ipv4 = address.as_ipv4()) {
    const sockaddr_in own{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(ipv4->bits)}};
    std::memcpy(&storage_, &own, sizeof own);
    return;
  }
  storage_ = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_flowinfo = htonl(flow_label)};
  std::memcpy(&storage_.sin6_addr, address.bytes.data(), address.bytes.size());
}

IpAddress ip_address_in(const sockaddr* address) {
  if (address->sa_family != AF_INET6)
    return Ipv4{ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr)};
  IpAddress ipv6;
  std::memcpy(ipv6.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr, ipv6.bytes.size());
  return ipv6;
}

Fd new_socket(const IpAddress& family_of, int type) {
  const auto open = [&] { return Fd(socket(family_of.is_ipv6() ? AF_INET6 : AF_INET, type | SOCK_CLOEXEC, 0)); };
  Fd opened = open();
  if (opened || errno != EMFILE) return opened;
  // The limit is raised only when needed, so that the checks still read the login's own limits.
  raise_open_file_limit();
  return open();
}

bool set_option(const Fd& socket, int level, int name, int value) {
  return setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

bool set_option(const Fd& socket, const IpAddress& family_of, IpOption option, int value) {
  return family_of.is_ipv6() ? set_option(socket, IPPROTO_IPV6, option.ipv6, value)
                             : set_option(socket, IPPROTO_IP, option.ipv4, value);
}

Outcome bind_to(const Fd& socket, const IpAddress& address, UdpPort port) {
  const SocketAddress local(address, port);
  if (socket && bind(socket.get(), local.get(), SocketAddress::size()) == 0) return Done{};
  return Error{fmt::format("cannot use UDP port {} of {}: {}", port, to_string(address), errno_text(errno))};
}

bool bind_to_interface(const Fd& socket, std::string_view name) {
  return setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, name.data(), static_cast<socklen_t>(name.size())) == 0;
}

UdpPort port_of(const Fd& socket) {
  SocketAddress local;
  socklen_t size = SocketAddress::size();
  getsockname(socket.get(), local.get(), &size);
  return local.port();
}

bool lacks_route(const FlowSpec& flow) {
  const bool is_ipv6 = flow.destination.is_ipv6();
  const std::size_t bytes = is_ipv6 ? 16 : 4;
  const auto bits = static_cast<unsigned char>(8 * bytes);
  const std::uint32_t interface = if_nametoindex(flow.from.name.c_str());
  if (interface == 0) return false;
  std::string attributes;
  add_attribute(attributes, RTA_DST, &flow.destination.bytes.at(16 - bytes), bytes);
  add_attribute(attributes, RTA_SRC, &flow.from.address.bytes.at(16 - bytes), bytes);
  add_attribute(attributes, RTA_OIF, &interface, sizeof interface);
  struct {
    nlmsghdr header;
    rtmsg route;
  } head{{.nlmsg_len = static_cast<std::uint32_t>(NLMSG_LENGTH(sizeof(rtmsg)) + attributes.size()),
          .nlmsg_type = RTM_GETROUTE,
          .nlmsg_flags = NLM_F_REQUEST},
         {.rtm_family = static_cast<unsigned char>(is_ipv6 ? AF_INET6 : AF_INET),
          .rtm_dst_len = bits,
          .rtm_src_len = bits,
          .rtm_flags = RTM_F_FIB_MATCH}};
  const std::string query = std::string(reinterpret_cast<const char*>(&head), sizeof head) + attributes;
  struct {
    nlmsghdr header;
    int error;
  } answer{};
  const Fd netlink(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  if (send(netlink.get(), query.data(), query.size(), 0) < 0) return false;
  if (recv(netlink.get(), &answer, sizeof answer, MSG_DONTWAIT) < 0 || answer.header.nlmsg_type != NLMSG_ERROR)
    return false;
  // A `prohibit` route returns EACCES, and a `blackhole` route returns EINVAL.
  return answer.error == -EHOSTUNREACH || answer.error == -ENETUNREACH || answer.error == -EACCES ||
         (is_ipv6 && answer.error == -EINVAL);
}

}  // namespace starctl::agent
