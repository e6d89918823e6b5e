#include <algorithm>
#include <map>
#include <queue>
#include <random>
#include <thread>

#include "agent/probe_receiver.h"
#include "agent/requests.h"
#include "agent/udp.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr Micros kTick{2000};
constexpr Millis kStallLimit{2000};  // transient send errors that last longer fail the burst

struct Outgoing {
  const Burst* burst;
  const Fd* socket;  // null for RDMA datagrams
  ProbeReceiver* ports;
  Sent sent;
  std::string headers{};

  double share_done() const { return static_cast<double>(sent.packets) / burst->packets; }
};

// After these errors the packet is sent again. A full queue on this host is not loss on a cable, and the other errors
// report an ICMP message about an earlier packet.
bool is_transient(int error) {
  return error == EAGAIN || error == ENOBUFS || error == EHOSTUNREACH || error == ENETUNREACH ||
         error == ECONNREFUSED || error == EACCES || error == EMSGSIZE;
}

// Paces one interface's bursts. The burst that is furthest behind goes next, so all are spread over the whole time.
class InterfaceQueue {
 public:
  void add(Outgoing& outgoing) { waiting_.push(&outgoing); }
  bool empty() const { return waiting_.empty(); }

  void send_some(double allowance, std::string& payload, std::string_view token) {
    for (credit_ = std::min(credit_, 1.0) + allowance; credit_ >= 1 && !empty(); --credit_) {
      Outgoing& next = *waiting_.top();
      waiting_.pop();
      send_one(next, payload, token);
      if (next.sent.error.empty() && next.sent.packets < next.burst->packets) waiting_.push(&next);
    }
  }

 private:
  void send_one(Outgoing& outgoing, std::string& payload, std::string_view token) {
    try {
      if (transmit(outgoing, payload, token)) {
        ++outgoing.sent.packets;
        last_success_ = Clock::now();
      } else if (!is_transient(errno) || Clock::now() - last_success_ > kStallLimit) {
        outgoing.sent.error = fmt::format("cannot send from {}: {}", outgoing.burst->flow.from.name, errno_text(errno));
      }
    } catch (const AgentException& failure) {
      outgoing.sent.error = failure.agent_error.message;
    }
  }

  // On false, errno says why.
  static bool transmit(const Outgoing& outgoing, std::string& payload, std::string_view token) {
    const Burst& burst = *outgoing.burst;
    const ProbePacket packet{PacketKind::counted, 0, static_cast<std::uint32_t>(burst.id), outgoing.sent.packets};
    const FlowSpec& flow = burst.flow;
    if (outgoing.socket == nullptr) {
      const bool is_queued = outgoing.ports->send(flow, packet, burst.ip_bytes - kIpAndUdpBytes);
      errno = EAGAIN;
      return is_queued;
    }
    const std::size_t bytes =
        std::max<std::size_t>(burst.ip_bytes - (flow.destination.is_ipv6() ? kIpv6AndUdpBytes : kIpAndUdpBytes),
                              kBthBytes + kPacketHeaderBytes);
    // Clear the previous packet's header, which may be at the other offset, so that the receiver does not read it.
    std::fill_n(payload.begin(), kBthBytes + kPacketHeaderBytes, '\0');
    const std::size_t headers = outgoing.headers.copy(payload.data(), kBthBytes);
    write_packet(std::span(payload).subspan(headers), token, packet);
    const SocketAddress to(flow.destination, flow.destination_port);
    if (send_datagram(*outgoing.socket, {payload.data(), bytes}, to)) return true;
    // A queued ICMP error fails one call, and fills the socket's buffer unless it is read.
    const int error = errno;
    bool had_icmp_error = false;
    while (receive_datagram(*outgoing.socket, token, MSG_ERRQUEUE)) had_icmp_error = true;
    errno = error;
    return had_icmp_error && send_datagram(*outgoing.socket, {payload.data(), bytes}, to);
  }

  struct FurtherAhead {
    bool operator()(const Outgoing* a, const Outgoing* b) const { return a->share_done() > b->share_done(); }
  };
  std::priority_queue<Outgoing*, std::vector<Outgoing*>, FurtherAhead> waiting_;
  double credit_ = 0;
  Clock::time_point last_success_ = Clock::now();
};

// The payload is random, because a marginal link may fail only on some bit patterns.
std::string noisy_payload() {
  std::string payload(65536, '\0');
  std::minstd_rand noise(static_cast<unsigned>(getpid()));
  std::ranges::generate(payload, [&] { return static_cast<char>(noise() >> 8U); });
  return payload;
}

}  // namespace

Outcome send_bursts(const SendRequest& request, ProbeReceiver& ports, Call& call) {
  if (request.packets_per_second == 0) return Error{"the probe rate is zero"};
  std::map<FlowId, Result<Fd>> sockets;
  std::vector<Outgoing> all;
  for (const Burst& burst : request.bursts) {
    if (burst.ip_bytes < kSmallProbeBytes || burst.packets == 0 || burst.packets > kMaxBurstPackets)
      return Error{"a burst's size is out of range"};
    if (burst.flow.queue) {
      all.push_back({&burst, nullptr, &ports, {burst.id}});
      continue;
    }
    auto socket = sockets.find(burst.flow.id);
    if (socket == sockets.end()) {
      socket = sockets.emplace(burst.flow.id, open_flow_socket(burst.flow)).first;
      // Without this, the host's own queue drops packets in silence.
      if (socket->second) set_option(*socket->second, burst.flow.from.address, kReceiveErrorsOption, 1);
    }
    if (socket->second) {
      all.push_back({&burst, &*socket->second, &ports, {burst.id}, roce_headers_of(burst.flow)});
    } else {
      call.reply(Sent{burst.id, 0, socket->second.error().message});
    }
  }
  std::map<std::string, InterfaceQueue> queues;
  for (Outgoing& outgoing : all) queues[outgoing.burst->flow.from.name].add(outgoing);

  static const std::string kNoise = noisy_payload();  // made once, because `watch` sends five times a second
  std::string payload = kNoise;
  const double per_tick = request.packets_per_second * std::chrono::duration<double>(kTick).count();
  for (auto next = Clock::now(); !queues.empty() && !call.cancelled;) {
    for (auto& [name, queue] : queues) queue.send_some(per_tick, payload, request.token);
    std::erase_if(queues, [](const auto& entry) { return entry.second.empty(); });
    next = std::max(next + kTick, Clock::now());
    if (!queues.empty()) std::this_thread::sleep_until(next);
  }
  for (Outgoing& outgoing : all) call.reply(std::move(outgoing.sent));
  return Done{};
}

}  // namespace starctl::agent
