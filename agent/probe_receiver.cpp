#include "agent/probe_receiver.h"

#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <sys/epoll.h>

#include <algorithm>
#include <thread>

#include "agent/udp.h"

namespace starctl::agent {
namespace {

// An unprivileged socket buffers about 25 jumbo packets, which is too few on a busy host. So several sockets share one
// port, and packets are spread over them at random.
constexpr std::uint32_t kSocketsPerPort = 16;
// The epoll events of a port: its own sockets, its sockets on port 4791, and its RDMA completion channel.
constexpr std::size_t kEventsPerPort = 2 * kSocketsPerPort + 1;
constexpr int kWantedBufferBytes = 4 << 20;
// A fixed port lets a later run repeat a flow exactly. If it is in use, any free port is taken.
constexpr UdpPort kUsualProbePort = 24791;
constexpr int kMaxPerDrain = 4096;

void spread_at_random(const Fd& socket) {
  std::array<sock_filter, 3> code{
      {{BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(SKF_AD_OFF + SKF_AD_RANDOM)},
       {BPF_ALU | BPF_MOD | BPF_K, 0, 0, kSocketsPerPort},
       {BPF_RET | BPF_A, 0, 0, 0}}};
  const sock_fprog program{code.size(), code.data()};
  // If the kernel refuses the filter, it spreads packets by flow instead.
  setsockopt(socket.get(), SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program);
}

Result<std::vector<Fd>> open_sockets(const ProbeInterface& interface, UdpPort port) {
  const IpAddress& address = interface.address;
  std::vector<Fd> sockets;
  for (std::uint32_t i = 0; i < kSocketsPerPort; ++i) {
    Fd socket = new_udp_socket(address);
    // The first socket binds without SO_REUSEPORT, so it cannot join another run's port and take that run's packets.
    if (i > 0) set_option(socket, SOL_SOCKET, SO_REUSEPORT, 1);
    if (const auto bound = bind_to(socket, address, port); !bound) return bound.error();
    set_option(socket, SOL_SOCKET, SO_REUSEPORT, 1);
    port = port_of(socket);
    set_option(socket, SOL_SOCKET, SO_RCVBUF, kWantedBufferBytes);
    set_option(socket, SOL_SOCKET, SO_TIMESTAMPNS, 1);
    set_option(socket, address, kTrafficClassOption, interface.traffic_class);
    for (const IpOption option : {kReceiveInterfaceOption, kReceiveHopLimitOption, kReceiveTrafficClassOption})
      set_option(socket, address, option, 1);
    sockets.push_back(std::move(socket));
  }
  spread_at_random(sockets.back());
  return sockets;
}

bool is_counted(const ProbePacket& packet) {
  return packet.kind == PacketKind::counted && packet.sequence < kMaxBurstPackets;
}

PacketCount drops_of(const Fd& socket) {
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof figures;
  getsockopt(socket.get(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
  return figures[SK_MEMINFO_DROPS];
}

}  // namespace

void BurstTally::add(std::uint32_t sequence, Nanos time, bool on_other_interface, bool is_ecn_marked) {
  if (times_.size() <= sequence) times_.resize(sequence + 1);
  // A duplicate must not hide a loss.
  if (times_[sequence] != Nanos()) {
    ++counts_.pattern.duplicates;
    times_[sequence] = std::min(times_[sequence], std::max(time, Nanos(1)));
    return;
  }
  times_[sequence] = std::max(time, Nanos(1));
  ++counts_.packets;
  counts_.on_other_interface += on_other_interface ? 1 : 0;
  counts_.pattern.ecn_marked += is_ecn_marked ? 1 : 0;
}

BurstArrivals BurstTally::arrivals(BurstId burst) const {
  BurstArrivals result = counts_;
  result.burst = burst;
  Nanos earliest_successor = Nanos::max();
  for (std::size_t i = times_.size(); i-- > 0;) {
    if (times_[i] == Nanos()) {
      result.pattern.gaps += times_[i + 1] != Nanos() ? 1 : 0;
      continue;
    }
    result.pattern.reordered += times_[i] > earliest_successor ? 1 : 0;
    earliest_successor = std::min(earliest_successor, times_[i]);
  }
  return result;
}

Outcome ProbeReceiver::listen(const ListenRequest& request, Call& call) {
  if (request.token.size() != kTokenBytes) return Error{"the probe token has the wrong length"};
  const std::lock_guard lock(mutex_);
  if (!epoll_) {
    epoll_ = Fd(epoll_create1(EPOLL_CLOEXEC));
    std::thread([this] { receive_for_ever(); }).detach();
  }
  token_ = request.token;
  ports_.clear();
  answer_times_.clear();
  for (const ProbeInterface& interface : request.interfaces) {
    Port& port = ports_.emplace_back(Port{interface.name, if_nametoindex(interface.name.c_str())});
    call.reply(open(interface, request.port, port));
    const auto watch = [&](int descriptor, std::size_t place) {
      epoll_event event{EPOLLIN, {.u64 = (ports_.size() - 1) * kEventsPerPort + place}};
      epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event);
    };
    for (std::size_t i = 0; i < port.sockets.size(); ++i) watch(port.sockets[i].get(), i);
    if (port.datagrams) watch(port.datagrams->descriptor(), kEventsPerPort - 1);
  }
  return Done{};
}

// If verbs fail, this falls back to UDP on port 4791, unless ib_core is loaded: the NIC then takes those packets.
Listening ProbeReceiver::open(const ProbeInterface& interface, UdpPort wanted, Port& port) const {
  Listening listening{interface.name};
  const bool has_ip = !interface.rdma || interface.rdma->address;
  auto sockets = has_ip ? open_sockets(interface, wanted != 0 ? wanted : kUsualProbePort) : std::vector<Fd>();
  if (!sockets && wanted == 0) sockets = open_sockets(interface, 0);
  if (!sockets) return {interface.name, 0, sockets.error().message};
  port.sockets = std::move(*sockets);
  if (has_ip) listening.port = port_of(port.sockets.front());
  if (!interface.rdma) return listening;
  try {
    port.datagrams = std::make_unique<DatagramPort>(*interface.rdma, token_);
    listening.queue = port.datagrams->address();
    listening.carrier = ProbeTransport::verbs;
    return listening;
  } catch (const AgentException& failure) {
    listening.why_not_verbs = failure.agent_error;
  }
  if (!has_ip) listening.error = listening.why_not_verbs->message;
  if (!has_ip || wanted != 0 || access("/sys/module/ib_core", F_OK) == 0) return listening;
  if (auto more = open_sockets(interface, kRocePort)) {
    std::move(more->begin(), more->end(), std::back_inserter(port.sockets));
    listening.carrier = ProbeTransport::roce_port;
  }
  return listening;
}

DatagramPort& ProbeReceiver::datagrams_of(const FlowSpec& flow) {
  for (Port& port : ports_) {
    if (port.interface == flow.from.name && port.datagrams) return *port.datagrams;
  }
  throw local_error(flow.from.name + " has no queue pair");
}

DatagramPort::WireIdentity ProbeReceiver::open_flow(const FlowSpec& flow) {
  const std::lock_guard lock(mutex_);
  return datagrams_of(flow).open(flow);
}

bool ProbeReceiver::send(const FlowSpec& flow, ProbePacket packet, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  return datagrams_of(flow).send(flow, packet, bytes);
}

std::optional<Clock::time_point> ProbeReceiver::answer_time(FlowId flow) {
  const std::lock_guard lock(mutex_);
  return answer_times_.contains(flow) ? std::optional(answer_times_.at(flow)) : std::nullopt;
}

Outcome ProbeReceiver::report(const CountRequest& request, Call& call) {
  const std::lock_guard lock(mutex_);
  for (Port& port : ports_) {
    PacketCount drops = 0;
    for (const Fd& socket : port.sockets) {
      drain(port, socket);
      drops += drops_of(socket);
    }
    Arrivals arrivals{port.interface, {}, drops - std::exchange(port.drops_reported, drops)};
    if (port.datagrams) {
      drain_datagrams(port);
      arrivals.socket_drops += port.datagrams->take_overruns();
    }
    port.tallies.erase(port.tallies.begin(), port.tallies.lower_bound(request.first));
    for (const auto& [id, tally] : port.tallies) arrivals.bursts.push_back(tally.arrivals(id));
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
      if (slot / kEventsPerPort >= ports_.size()) continue;
      Port& port = ports_[slot / kEventsPerPort];
      if (slot % kEventsPerPort < port.sockets.size()) {
        drain(port, port.sockets[slot % kEventsPerPort]);
      } else if (port.datagrams) {
        drain_datagrams(port);
      }
    }
  }
}

void ProbeReceiver::drain_datagrams(Port& port) {
  for (const auto& [packet, time] : port.datagrams->drain()) {
    if (packet.kind == PacketKind::pong) answer_times_.try_emplace(FlowId{packet.burst}, time);
    if (is_counted(packet))
      port.tallies[BurstId{packet.burst}].add(packet.sequence, time.time_since_epoch(), false, false);
  }
}

void ProbeReceiver::drain(Port& port, const Fd& socket) {
  for (int i = 0; i < kMaxPerDrain; ++i) {
    const auto datagram = receive_datagram(socket, token_);
    if (!datagram) return;
    if (!datagram->packet) continue;
    answer_ping(socket, token_, *datagram);
    if (!is_counted(*datagram->packet)) continue;
    port.tallies[BurstId{datagram->packet->burst}].add(datagram->packet->sequence, datagram->received_at,
                                                       datagram->interface_index != port.index,
                                                       datagram->is_ecn_marked);
  }
}

}  // namespace starctl::agent
