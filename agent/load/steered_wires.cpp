#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <condition_variable>
#include <thread>

#include "agent/load/steered_stream.h"
#include "agent/load/wires.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr Millis kBetweenAttendances{4};
constexpr std::uint32_t kLargestSteeredPacket = 9000;

// A thread of its own receives, since the peer must get receipts while the rank computes.
class SteeredWires : public Wires {
 public:
  SteeredWires(std::vector<RailUse> legs, const std::set<Rank>& peers, const Party& party)
      : legs_(std::move(legs)), party_(party) {
    if (!legs_.front().address)
      throw Troubled(TroubleKind::own, legs_.front().name + " has no IP address", "Give it one.");
    if (legs_.size() > 1 && (!legs_[1].address || legs_[1].address == legs_[0].address)) legs_.resize(1);
    for (const Rank peer : peers) {
      for (const RailUse& leg : legs_) peers_[peer].sockets.push_back(open_leg(leg));
    }
  }

  RailAddress address_for(Rank peer) const override {
    RailAddress own{.name = legs_.front().name, .mtu = mtu_};
    for (std::size_t leg = 0; leg < legs_.size(); ++leg)
      own.legs.push_back({*legs_[leg].address, port_of(peers_.at(peer).sockets[leg])});
    return own;
  }

  void connect(const std::map<Rank, RailAddress>& addresses, const std::string& secret) override {
    for (auto& [rank, peer] : peers_) {
      peer.name = addresses.at(rank).name;
      peer.stream = std::make_unique<SteeredStream>(secret, std::min(mtu_, addresses.at(rank).mtu));
    }
    pump_ = std::jthread([this, secret](const std::stop_token& stop) { pump(stop, secret); });
    for (auto& [rank, peer] : peers_) {
      auto lanes = find_lanes(legs_, addresses.at(rank), secret, party_);
      const std::lock_guard lock(mutex_);
      peer.stream->use(std::move(lanes));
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
    for (const auto deadline = Clock::now() + party_.seat.patience;
         !changed_.wait_for(lock, kCancelLatency, can_go_on);) {
      party_.throw_if_over();
      if (Clock::now() >= deadline)
        throw Troubled(
            TroubleKind::path,
            fmt::format("nothing moved between {} and {} on any path for {}", legs_.front().name,
                        peers_.at(reading.value_or(writing.value_or(0))).name, to_string(party_.seat.patience)),
            "Check the way between the two with `starctl probe ping`.");
    }
  }

  std::vector<Detour> detours() override {
    const std::lock_guard lock(mutex_);
    std::vector<Detour> all;
    for (const auto& [rank, peer] : peers_) {
      for (Detour& detour : peer.stream->detours()) {
        detour.from = legs_.front().name;
        detour.to = peer.name;
        all.push_back(std::move(detour));
      }
    }
    return all;
  }

 private:
  // Each has sockets of its own, which its window cannot overrun.
  struct Peer {
    std::vector<Fd> sockets;
    std::string name;
    std::unique_ptr<SteeredStream> stream;
  };

  Fd open_leg(const RailUse& leg) {
    Fd socket = new_udp_socket(*leg.address);
    if (const auto bound = bind_to(socket, *leg.address, 0); !bound)
      throw Troubled(TroubleKind::own, fmt::format("{} {}", leg.name, bound.error().message));
    set_option(socket, SOL_SOCKET, SO_RCVBUF, 4 << 20);
    set_option(socket, *leg.address, kReceiveHopLimitOption, 1);
    set_option(socket, *leg.address, kTrafficClassOption, leg.traffic_class);
    ifreq asked{};
    leg.interface.copy(asked.ifr_name, IFNAMSIZ - 1);
    const std::uint32_t mtu = ioctl(socket.get(), SIOCGIFMTU, &asked) == 0 ? asked.ifr_mtu : 1500;
    constexpr auto kLongerHeader = static_cast<std::uint32_t>(kIpv6AndUdpBytes - kIpAndUdpBytes);
    mtu_ = std::min(mtu_, mtu - (leg.address->is_ipv6() ? kLongerHeader : 0));
    return socket;
  }

  void pump(const std::stop_token& stop, const std::string& token) {
    std::vector<pollfd> watched;
    for (const auto& [rank, peer] : peers_) {
      for (const Fd& socket : peer.sockets) watched.push_back({socket.get(), POLLIN, 0});
    }
    std::vector<char> body(kLargestSteeredPacket);
    while (!stop.stop_requested()) {
      poll(watched.data(), watched.size(), static_cast<int>(kBetweenAttendances.count()));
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
        peer.stream->attend();
      }
      changed_.notify_all();
    }
  }

  std::vector<RailUse> legs_;
  const Party& party_;
  std::uint32_t mtu_ = kLargestSteeredPacket;
  std::map<Rank, Peer> peers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::jthread pump_;
};

}  // namespace

std::unique_ptr<Wires> make_steered_wires(std::vector<RailUse> legs, const std::set<Rank>& peers, const Party& party) {
  return std::make_unique<SteeredWires>(std::move(legs), peers, party);
}

}  // namespace starctl::agent
