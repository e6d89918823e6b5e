#include "devices/transport/loopback_relay.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "core/text.h"

namespace starctl {
namespace {

bool pass_on(const Fd& from, const Fd& to) {
  std::array<char, 16384> buffer{};
  const ssize_t size = read(from.get(), buffer.data(), buffer.size());
  return size > 0 && send(to.get(), buffer.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL) == size;
}

void relay_between(const Fd& one, const Fd& other) {
  fcntl(one.get(), F_SETFL, 0);
  fcntl(other.get(), F_SETFL, 0);
  std::array<pollfd, 2> watched = {{{one.get(), POLLIN, 0}, {other.get(), POLLIN, 0}}};
  while (poll(watched.data(), watched.size(), -1) > 0 || errno == EINTR) {
    if ((watched[0].revents != 0 && !pass_on(one, other)) || (watched[1].revents != 0 && !pass_on(other, one))) return;
  }
}

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

}  // namespace

Result<Fd> as_tcp_socket(Fd socket) {
  int domain = 0;
  socklen_t size = sizeof domain;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_DOMAIN, &domain, &size) != 0 || domain != AF_UNIX) return socket;
  const Fd listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  Fd near(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  sockaddr_in own{};
  size = sizeof address;
  if (bind(listener.get(), generic(address), size) != 0 || listen(listener.get(), 1) != 0 ||
      getsockname(listener.get(), generic(address), &size) != 0 ||
      (connect(near.get(), generic(address), size) != 0 && errno != EINPROGRESS) ||
      getsockname(near.get(), generic(own), &size) != 0)
    return Error{"cannot relay the tunnel over loopback: " + errno_text(errno)};
  Fd far(accept4(listener.get(), generic(address), &size, SOCK_CLOEXEC));
  if (!far || address.sin_port != own.sin_port || address.sin_addr.s_addr != own.sin_addr.s_addr)
    return Error{"another program connected to the tunnel's relay", "Run again."};
  std::thread([one = std::move(far), other = std::move(socket)] { relay_between(one, other); }).detach();
  return near;
}

}  // namespace starctl
