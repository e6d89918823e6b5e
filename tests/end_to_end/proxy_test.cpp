#include <gmock/gmock.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "core/os/fd.h"
#include "core/text.h"
#include "tests/support/program.h"
#include "tests/support/scratch.h"

namespace starctl {
namespace {

// What starctl sends to the proxy in https_proxy, a socket on loopback that never answers, when it imports from this
// host.
std::string asked_of_proxy(const std::string& host) {
  const Fd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener.get(), generic, size) != 0 || listen(listener.get(), 1) != 0 ||
      getsockname(listener.get(), generic, &size) != 0)
    return "no socket";
  const int port = ntohs(address.sin_port);
  const Scratch scratch;
  const Running import({"env", "-i", fmt::format("https_proxy=http://127.0.0.1:{}", port), kStarctl, "inventory",
                        "import", fmt::format("https://{}:{}", host, port), "-o", scratch / "plan"});
  pollfd waiting{listener.get(), POLLIN, 0};
  if (poll(&waiting, 1, 20'000) != 1) return "nothing";
  const Fd connection(accept(listener.get(), nullptr, nullptr));
  std::array<char, 64> request{};
  return {request.data(),
          static_cast<std::size_t>(std::max<ssize_t>(read(connection.get(), request.data(), request.size()), 0))};
}

TEST(Proxy, LeadsToNetboxButNotToThisMachine) {
  EXPECT_THAT(asked_of_proxy("netbox.invalid"), testing::StartsWith("CONNECT netbox.invalid:"));
  EXPECT_THAT(asked_of_proxy("127.0.0.1"), testing::StartsWith("\x16\x03"));  // the start of TLS
}

}  // namespace
}  // namespace starctl
