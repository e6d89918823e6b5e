#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "agent/subprocess.h"
#include "core/escape.h"
#include "core/os/fd.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::uint16_t kLldpType = 0x88CC;                                                    // EtherType
constexpr std::array<unsigned char, 6> kNearestBridge = {0x01, 0x80, 0xC2, 0x00, 0x00, 0x0E};  // LLDP's multicast MAC

// The multicast membership ends with the socket, so the host is left unchanged.
Result<Fd> lldp_socket(const std::string& interface) {
  Fd listener(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const auto index = static_cast<int>(if_nametoindex(interface.c_str()));
  const sockaddr_ll address{.sll_family = AF_PACKET, .sll_protocol = htons(kLldpType), .sll_ifindex = index};
  packet_mreq group{.mr_ifindex = index, .mr_type = PACKET_MR_MULTICAST, .mr_alen = kNearestBridge.size()};
  std::ranges::copy(kNearestBridge, group.mr_address);
  if (!listener || index == 0 ||
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      setsockopt(listener.get(), SOL_PACKET, PACKET_ADD_MEMBERSHIP, &group, sizeof group) != 0)
    return Error{fmt::format("cannot listen on {}: {}", interface, errno_text(errno))};
  return listener;
}

}  // namespace

Result<std::string> listen_for_lldp(const std::vector<std::string>& interfaces, Millis timeout) {
  std::vector<Fd> sockets;
  std::vector<pollfd> watched;
  for (const auto& interface : interfaces) {
    auto opened = lldp_socket(interface);
    if (!opened) return opened.error();
    watched.push_back({opened->get(), POLLIN, 0});
    sockets.push_back(std::move(*opened));
  }
  std::string heard;
  std::string frame(2048, '\0');
  const auto deadline = Clock::now() + timeout;
  for (std::size_t left = watched.size(); left > 0 && Clock::now() < deadline;) {
    poll(watched.data(), watched.size(), static_cast<int>(kCancelLatency.count()));
    for (std::size_t i = 0; i < watched.size(); ++i) {
      const ssize_t size = watched[i].revents != 0 ? read(watched[i].fd, frame.data(), frame.size()) : 0;
      if (size <= 0) continue;
      heard += fmt::format("{} {}\n", interfaces[i],
                           to_hex(std::string_view(frame).substr(0, static_cast<std::size_t>(size))));
      watched[i].fd = -1;  // one frame per interface is enough
      --left;
    }
  }
  return heard;
}

}  // namespace starctl::agent
