#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <condition_variable>
#include <thread>

#include "agent/load/rail_transport.h"
#include "agent/load/steered_stream.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr Millis kTickInterval{4};
constexpr std::uint32_t kLargestSteeredPacket = 9000;

// Keeps a SteeredStream to each peer. A separate thread receives, so that peers get acks while this rank computes.
class SteeredTransport : public RailTransport {
 public:
  SteeredTransport(std::vector<RailConfig> uplinks, const std::set<Rank>& peers, const Group& group)
      : uplinks_(std::move(uplinks)), group_(group) {
    if (!uplinks_.front().address)
      throw local_error(uplinks_.front().name + " has no IP address", "Give the port an IP address.");
    if (uplinks_.size() > 1 && (!uplinks_[1].address || uplinks_[1].address == uplinks_[0].address)) uplinks_.resize(1);
    for (const Rank peer : peers) {
      for (const RailConfig& uplink : uplinks_) peers_[peer].sockets.push_back(open_uplink(uplink));
    }
  }

  RailAddress address_for(Rank peer) const override {
    RailAddress own{.name = uplinks_.front().name, .mtu = mtu_};
    for (std::size_t uplink = 0; uplink < uplinks_.size(); ++uplink)
      own.uplinks.push_back({*uplinks_[uplink].address, port_of(peers_.at(peer).sockets[uplink])});
    return own;
  }

  void connect(const std::map<Rank, RailAddress>& addresses, const std::string& secret) override {
    for (auto& [rank, peer] : peers_) {
      peer.name = addresses.at(rank).name;
      peer.stream = std::make_unique<SteeredStream>(secret, std::min(mtu_, addresses.at(rank).mtu));
    }
    receiver_ = std::jthread([this, secret](const std::stop_token& stop) { receive_loop(stop, secret); });
    for (auto& [rank, peer] : peers_) {
      auto paths = find_paths(uplinks_, addresses.at(rank), secret, group_);
      const std::lock_guard lock(mutex_);
      peer.stream->use(std::move(paths));
    }
  }

  std::size_t write(Rank peer, std::span<const char> bytes) override {
    const std::lock_guard lock(mutex_);
    return peers_.at(peer).stream->write(bytes);
  }

  std::size_t read(Rank peer, std::span<char> bytes, bool /*may_wait*/) override {
    const std::lock_guard lock(mutex_);
    return peers_.at(peer).stream->read(bytes);
  }

  bool is_drained() override { return true; }

  void wait(std::optional<Rank> writing, std::optional<Rank> reading) override {
    const auto can_go_on = [&] {
      return (writing && peers_.at(*writing).stream->has_room()) ||
             (reading && peers_.at(*reading).stream->has_bytes()) || (!writing && !reading);
    };
    std::unique_lock lock(mutex_);
    for (const auto deadline = Clock::now() + group_.timeout(); !changed_.wait_for(lock, kCancelLatency, can_go_on);) {
      group_.throw_if_aborted();
      if (Clock::now() >= deadline)
        throw path_error(
            fmt::format("nothing moved between {} and {} on any path for {}", uplinks_.front().name,
                        peers_.at(reading.value_or(writing.value_or(0))).name, to_string(group_.timeout())),
            "Test the path with `starctl probe ping`.");
    }
  }

  std::vector<Reroute> reroutes() override {
    const std::lock_guard lock(mutex_);
    std::vector<Reroute> all;
    for (const auto& [rank, peer] : peers_) {
      for (Reroute& reroute : peer.stream->reroutes()) {
        reroute.from = uplinks_.front().name;
        reroute.to = peer.name;
        all.push_back(std::move(reroute));
      }
    }
    return all;
  }

 private:
  // Each peer has its own sockets, so that its window cannot overflow their buffers.
  struct Peer {
    std::vector<Fd> sockets;
    std::string name;
    std::unique_ptr<SteeredStream> stream;
  };

  Fd open_uplink(const RailConfig& uplink) {
    Fd socket = new_udp_socket(*uplink.address);
    if (const auto bound = bind_to(socket, *uplink.address, 0); !bound)
      throw local_error(fmt::format("{} {}", uplink.name, bound.error().message));
    set_option(socket, SOL_SOCKET, SO_RCVBUF, 4 << 20);
    set_option(socket, *uplink.address, kReceiveHopLimitOption, 1);
    set_option(socket, *uplink.address, kTrafficClassOption, uplink.traffic_class);
    ifreq asked{};
    uplink.interface.copy(asked.ifr_name, IFNAMSIZ - 1);
    const std::uint32_t mtu = ioctl(socket.get(), SIOCGIFMTU, &asked) == 0 ? asked.ifr_mtu : 1500;
    constexpr auto kLongerHeader = static_cast<std::uint32_t>(kIpv6AndUdpBytes - kIpAndUdpBytes);
    mtu_ = std::min(mtu_, mtu - (uplink.address->is_ipv6() ? kLongerHeader : 0));
    return socket;
  }

  void receive_loop(const std::stop_token& stop, const std::string& token) {
    std::vector<pollfd> watched;
    for (const auto& [rank, peer] : peers_) {
      for (const Fd& socket : peer.sockets) watched.push_back({socket.get(), POLLIN, 0});
    }
    std::vector<char> body(kLargestSteeredPacket);
    while (!stop.stop_requested()) {
      poll(watched.data(), watched.size(), static_cast<int>(kTickInterval.count()));
      const std::lock_guard lock(mutex_);
      auto polled = watched.begin();
      for (auto& [rank, peer] : peers_) {
        for (const Fd& socket : peer.sockets) {
          if (polled++->revents == 0) continue;
          while (const auto datagram = receive_datagram(socket, token, 0, body)) {
            answer_ping(socket, token, *datagram);
            if (datagram->packet) peer.stream->receive(*datagram->packet, std::span(body).first(datagram->body_bytes));
          }
        }
        peer.stream->service();
      }
      changed_.notify_all();
    }
  }

  std::vector<RailConfig> uplinks_;
  const Group& group_;
  std::uint32_t mtu_ = kLargestSteeredPacket;
  std::map<Rank, Peer> peers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::jthread receiver_;
};

}  // namespace

std::unique_ptr<RailTransport> make_steered_transport(std::vector<RailConfig> uplinks, const std::set<Rank>& peers,
                                                      const Group& group) {
  return std::make_unique<SteeredTransport>(std::move(uplinks), peers, group);
}

}  // namespace starctl::agent
