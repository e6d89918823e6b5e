#include "agent/probe_receiver.h"

#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <sys/epoll.h>

#include <thread>

#include "agent/udp.h"

namespace starctl::agent {
namespace {

// An unprivileged socket's buffer holds some 25 jumbo packets, which a busy host overruns. Several sockets on one
// port, filled at random, hold that many times more.
constexpr std::uint32_t kSocketsPerPort = 16;
constexpr int kWantedBufferBytes = 4 << 20;
constexpr int kMostPerDrain = 4096;

void spread_at_random(const Fd& socket) {
  std::array<sock_filter, 3> code{
      {{BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(SKF_AD_OFF + SKF_AD_RANDOM)},
       {BPF_ALU | BPF_MOD | BPF_K, 0, 0, kSocketsPerPort},
       {BPF_RET | BPF_A, 0, 0, 0}}};
  const sock_fprog program{code.size(), code.data()};
  // Where this is refused the kernel spreads by flow instead.
  setsockopt(socket.get(), SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program);
}

UdpPort port_of(const Fd& socket) {
  sockaddr_in local{};
  socklen_t size = sizeof local;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&local), &size);
  return ntohs(local.sin_port);
}

Result<std::vector<Fd>> open_sockets(Ipv4 address, UdpPort port) {
  std::vector<Fd> sockets;
  for (std::uint32_t i = 0; i < kSocketsPerPort; ++i) {
    Fd socket = new_udp_socket();
    // The first one claims the port before sharing it: joining another run's sockets would steal its packets.
    if (i > 0) set_option(socket, SOL_SOCKET, SO_REUSEPORT, 1);
    if (const auto bound = bind_to(socket, address, port); !bound) return bound.error();
    set_option(socket, SOL_SOCKET, SO_REUSEPORT, 1);
    port = port_of(socket);
    set_option(socket, SOL_SOCKET, SO_RCVBUF, kWantedBufferBytes);
    set_option(socket, IPPROTO_IP, IP_PKTINFO, 1);
    set_option(socket, IPPROTO_IP, IP_RECVTTL, 1);
    sockets.push_back(std::move(socket));
  }
  spread_at_random(sockets.back());
  return sockets;
}

PacketCount drops_of(const Fd& socket) {
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof figures;
  getsockopt(socket.get(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
  return figures[SK_MEMINFO_DROPS];
}

}  // namespace

Outcome ProbeReceiver::listen(const ListenRequest& request, Call& call) {
  if (request.token.size() != kTokenBytes) return Error{"the probe token has the wrong length"};
  const std::lock_guard lock(mutex_);
  if (!epoll_) {
    epoll_ = Fd(epoll_create1(EPOLL_CLOEXEC));
    std::thread([this] { receive_for_ever(); }).detach();
  }
  token_ = request.token;
  ports_.clear();
  for (const ProbeInterface& interface : request.interfaces) {
    auto sockets = open_sockets(interface.address, request.port);
    if (!sockets) {
      call.reply(Listening{interface.name, 0, sockets.error().message});
      continue;
    }
    for (std::size_t i = 0; i < sockets->size(); ++i) {
      epoll_event event{EPOLLIN, {.u64 = ports_.size() * kSocketsPerPort + i}};
      epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, (*sockets)[i].get(), &event);
    }
    call.reply(Listening{interface.name, port_of(sockets->front())});
    ports_.push_back({interface.name, if_nametoindex(interface.name.c_str()), std::move(*sockets)});
  }
  return Done{};
}

Outcome ProbeReceiver::report(Call& call) {
  const std::lock_guard lock(mutex_);
  for (Port& port : ports_) {
    PacketCount drops = 0;
    for (const Fd& socket : port.sockets) {
      drain(port, socket);
      drops += drops_of(socket);
    }
    Arrivals arrivals{port.interface, {}, drops - std::exchange(port.drops_reported, drops)};
    for (const auto& [id, tally] : port.tallies) arrivals.bursts.push_back(tally.arrivals);
    port.tallies.clear();
    call.reply(std::move(arrivals));
  }
  return Done{};
}

void ProbeReceiver::receive_for_ever() {
  std::array<epoll_event, 64> events{};
  while (true) {
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), -1);
    const std::lock_guard lock(mutex_);
    for (int i = 0; i < count; ++i) {
      const std::uint64_t slot = events.at(i).data.u64;
      if (slot / kSocketsPerPort >= ports_.size()) continue;
      Port& port = ports_[slot / kSocketsPerPort];
      drain(port, port.sockets[slot % kSocketsPerPort]);
    }
  }
}

void ProbeReceiver::drain(Port& port, const Fd& socket) {
  for (int i = 0; i < kMostPerDrain; ++i) {
    const auto datagram = receive_datagram(socket, token_);
    if (!datagram) return;
    if (!datagram->packet) continue;
    const ProbePacket& packet = *datagram->packet;
    if (packet.kind == PacketKind::ping) {
      std::array<char, kPacketHeaderBytes> answer{};
      write_packet(answer, token_, {PacketKind::pong, datagram->ttl, packet.burst, packet.sequence});
      send_datagram(socket, answer, datagram->from);
    } else if (packet.kind == PacketKind::counted && packet.sequence < kMaxBurstPackets) {
      Tally& tally = port.tallies[BurstId{packet.burst}];
      if (tally.seen.size() <= packet.sequence) tally.seen.resize(packet.sequence + 1);
      if (tally.seen[packet.sequence]) continue;
      tally.seen[packet.sequence] = true;
      tally.arrivals.burst = BurstId{packet.burst};
      ++tally.arrivals.packets;
      if (datagram->interface_index != port.index) ++tally.arrivals.on_other_interface;
    }
  }
}

}  // namespace starctl::agent
