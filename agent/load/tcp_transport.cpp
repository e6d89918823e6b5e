#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <span>

#include "agent/load/rail_transport.h"
#include "agent/sockets.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::size_t kLargestPolledRead = 8192;
constexpr int kPollsBeforeSleep = 50;

class TcpTransport : public RailTransport {
 public:
  TcpTransport(const RankSetup& setup, std::size_t rail, const Group& group)
      : rail_(setup.rails.at(rail)),
        group_(group),
        rails_(static_cast<Rank>(setup.rails.size())),
        listener_(open_socket(setup.tcp_port)),
        sockets_(std::size_t{group.size()} * rails_) {
    std::ranges::copy_if(setup.pinned, std::back_inserter(pinned_),
                         [&](const PinnedFlow& flow) { return flow.rail == rail; });
    if (listen(listener_.get(), SOMAXCONN) != 0) throw own_failure("listen");
  }

  RailAddress address_for(Rank /*peer*/) const override { return {rail_.name, *rail_.address, port_of(listener_)}; }

  // The lower rank connects, and sends the secret and its rank. The reverse direction of a connection hashes to a
  // different path, so each pinned flow gets a one-way connection of its own.
  void connect(const std::map<Rank, RailAddress>& peers, const std::string& secret) override {
    peers_ = peers;
    const Rank own = group_.rank();
    std::size_t incoming = 0;
    const Rank hosts = group_.size();
    for (const auto& [peer, address] : peers) {
      incoming += peer % hosts < own ? 1 : 0;
      if (peer % hosts > own)
        sockets_[peer].both_ways = connect_to(peer, 0, secret, (rails_ - peer / hosts) % rails_ * hosts + own);
    }
    for (const PinnedFlow& flow : pinned_) {
      incoming += peers.contains(flow.from) ? 1 : 0;
      if (peers.contains(flow.to)) sockets_[flow.to].out = connect_to(flow.to, flow.source_port, secret, own | kOneWay);
    }
    while (incoming > 0) {
      await({{{listener_.get(), POLLIN, 0}, {-1, 0, 0}}}, std::nullopt);
      incoming -= accept_peer(secret) ? 1 : 0;
    }
  }

  std::size_t write(Rank peer, std::span<const char> bytes) override {
    return moved(send(sockets_[peer].sending(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL), peer);
  }

  // Sleeping and waking takes longer than a small step, so a small read first spins with sched_yield.
  std::size_t read(Rank peer, std::span<char> bytes, bool may_wait) override {
    const auto receive = [&](int flags) {
      return moved(recv(sockets_[peer].receiving(), bytes.data(), bytes.size(), flags | (discards ? MSG_TRUNC : 0)),
                   peer);
    };
    for (int turn = 0; may_wait && bytes.size() <= kLargestPolledRead && turn < kPollsBeforeSleep; ++turn) {
      if (const std::size_t size = receive(MSG_DONTWAIT)) return size;
      sched_yield();
    }
    return receive(may_wait ? 0 : MSG_DONTWAIT);
  }

  bool is_drained() override { return true; }

  void wait(std::optional<Rank> writing, std::optional<Rank> reading) override {
    await({{{writing ? sockets_[*writing].sending() : -1, POLLOUT, 0},
            {reading ? sockets_[*reading].receiving() : -1, POLLIN, 0}}},
          reading ? reading : writing);
  }

 private:
  static constexpr Rank kOneWay = Rank{1} << 31U;  // set in the rank that a pinned flow sends when it connects

  struct Sockets {
    Fd both_ways;
    Fd out;
    Fd in;

    int sending() const { return (out ? out : both_ways).get(); }
    int receiving() const { return (in ? in : both_ways).get(); }
  };

  AgentException own_failure(const std::string& what) const {
    return local_error(fmt::format("{} cannot {}: {}", rail_.name, what, errno_text(errno)));
  }

  AgentException lost(Rank peer, const std::string& how) const {
    return path_error(fmt::format("TCP between {} and {}: {}", rail_.name, peers_.at(peer).name, how),
                      "Check the hosts' firewalls, and test the path with `starctl probe ping`.");
  }

  // An accepted socket inherits these options.
  Fd open_socket(std::uint16_t port) const {
    if (!rail_.address) throw local_error(rail_.name + " has no IP address", "Give the port an IP address.");
    Fd opened = new_socket(*rail_.address, SOCK_STREAM);
    set_option(opened, *rail_.address, kTrafficClassOption, rail_.traffic_class);
    const timeval wait{0, std::chrono::duration_cast<Micros>(kCancelLatency).count()};
    for (const int limit : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(opened.get(), SOL_SOCKET, limit, &wait, sizeof wait);
    bind_to_interface(opened, rail_.interface);
    set_option(opened, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(opened, SOL_SOCKET, SO_REUSEADDR, 1);
    if (!bind_to(opened, *rail_.address, port))
      throw own_failure(port == 0 ? "use its address" : fmt::format("use port {}", port));
    return opened;
  }

  Fd connect_to(Rank peer, std::uint16_t source_port, const std::string& secret, Rank own) {
    Fd connection = open_socket(source_port);
    const SocketAddress to(peers_.at(peer).ip, peers_.at(peer).tcp_port);
    // With a socket timeout, SIGSTOP and SIGCONT interrupt the call, but the connection attempt goes on.
    if (::connect(connection.get(), to.get(), SocketAddress::size()) != 0 && errno != EINPROGRESS && errno != EINTR)
      throw lost(peer, errno_text(errno));
    await({{{connection.get(), POLLOUT, 0}, {-1, 0, 0}}}, peer);
    const std::string greeting = secret + std::string(reinterpret_cast<const char*>(&own), sizeof own);
    moved(send(connection.get(), greeting.data(), greeting.size(), MSG_DONTWAIT | MSG_NOSIGNAL), peer);
    return connection;
  }

  bool accept_peer(const std::string& secret) {
    Fd caller(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    pollfd greeting_wait{caller.get(), POLLIN, 0};
    poll(&greeting_wait, 1, static_cast<int>(group_.timeout().count() / 4));
    Rank rank = 0;
    std::string text(secret.size() + sizeof rank, '\0');
    if (recv(caller.get(), text.data(), text.size(), MSG_WAITALL) != std::ssize(text) || !text.starts_with(secret))
      return false;
    std::memcpy(&rank, &text[secret.size()], sizeof rank);
    if (!peers_.contains(rank & ~kOneWay)) return false;
    Fd& place = rank >= kOneWay ? sockets_[rank & ~kOneWay].in : sockets_[rank].both_ways;
    if (place) return false;
    place = std::move(caller);
    return true;
  }

  std::size_t moved(ssize_t size, Rank peer) const {
    if (size > 0) return static_cast<std::size_t>(size);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
    if (size == 0 || errno == ECONNRESET || errno == EPIPE)
      throw AgentException(AgentErrorKind::abandoned, peers_.at(peer).name + " closed its connection");
    throw lost(peer, errno_text(errno));
  }

  void await(std::array<pollfd, 2> watched, std::optional<Rank> peer) const {
    // The accepting side waits twice as long, so that the connecting side, which knows the cause, fails first.
    const auto deadline = Clock::now() + group_.timeout() * (peer ? 1 : 2);
    while (poll(watched.data(), watched.size(), static_cast<int>(kCancelLatency.count())) <= 0) {
      group_.throw_if_aborted();
      if (Clock::now() < deadline) continue;
      throw peer ? lost(*peer, "nothing moved for " + to_string(group_.timeout()))
                 : AgentException(AgentErrorKind::abandoned, "a peer never connected");
    }
  }

  RailConfig rail_;
  const Group& group_;
  Rank rails_;
  std::vector<PinnedFlow> pinned_;
  Fd listener_;
  std::vector<Sockets> sockets_;  // by rank
  std::map<Rank, RailAddress> peers_;
};

}  // namespace

std::unique_ptr<RailTransport> make_tcp_transport(const RankSetup& setup, std::size_t rail, const Group& group) {
  return std::make_unique<TcpTransport>(setup, rail, group);
}

}  // namespace starctl::agent
