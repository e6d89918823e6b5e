#include "agent/tracer.h"

#include <poll.h>

#include <list>

#include "agent/udp.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::uint8_t kFullTtl = 64;
constexpr int kPingAttempts = 3;
constexpr int kHopAttempts = 2;
constexpr Millis kPatience{100};
constexpr Millis kStagger{1};  // switches answer from a policed CPU queue
constexpr std::size_t kMostAtOnce = 128;

// A ping to the destination comes first: it fills the neighbour tables on the way, and the TTL that it arrives
// with says how many routers there are. Each is then asked in turn, because many quote too little of a packet to
// tell two apart.
class FlowTrace {
 public:
  FlowTrace(const FlowSpec& flow, Fd socket, std::string_view token)
      : flow_(flow), socket_(std::move(socket)), token_(token), result_{flow.id} {
    set_option(socket_, IPPROTO_IP, IP_RECVERR, 1);
    ask();
  }

  int descriptor() const { return socket_.get(); }
  bool done() const { return !result_.error.empty() || (ttl_ != kFullTtl && ttl_ > result_.hops.size()); }
  const Traced& result() const { return result_; }

  void advance() {
    while (const auto error = receive_datagram(socket_, token_, MSG_ERRQUEUE)) {
      const std::size_t ttl = error->packet ? error->packet->ttl : ttl_;
      if (!error->expired_at || ttl == 0 || ttl > result_.hops.size()) continue;
      result_.hops[ttl - 1] = error->expired_at;
      if (ttl == ttl_) next_hop();
    }
    while (const auto answer = receive_datagram(socket_, token_)) {
      const auto& packet = answer->packet;
      if (!packet || packet->kind != PacketKind::pong || packet->sequence != kFullTtl || result_.round_trip) continue;
      result_.round_trip = std::chrono::duration_cast<Micros>(Clock::now() - pinged_at_);
      result_.hops.resize(kFullTtl - std::clamp<std::uint8_t>(packet->ttl, kFullTtl / 2, kFullTtl));
      if (ttl_ == kFullTtl) next_hop();
    }
    if (done() || Clock::now() < asked_at_ + kPatience) return;
    if (attempts_ < (ttl_ == kFullTtl ? kPingAttempts : kHopAttempts)) {
      ask();
      return;
    }
    if (ttl_ == kFullTtl) result_.hops.resize(std::min<std::size_t>(flow_.planned_hops, kFullTtl / 2));
    next_hop();
  }

 private:
  void next_hop() {
    ttl_ = ttl_ == kFullTtl ? 1 : static_cast<std::uint8_t>(ttl_ + 1);
    attempts_ = 0;
    if (!done()) ask();
  }

  void ask() {
    std::array<char, kSmallProbeBytes - kIpAndUdpBytes> payload{};
    write_packet(payload, token_, {PacketKind::ping, ttl_, 0, ttl_});
    set_option(socket_, IPPROTO_IP, IP_TTL, ttl_);
    asked_at_ = Clock::now();
    if (ttl_ == kFullTtl) pinged_at_ = asked_at_;
    ++attempts_;
    // Any other failure is an earlier ICMP error surfacing, or a drop: the packet then counts as unanswered.
    if (!send_datagram(socket_, payload, socket_address(flow_.destination, flow_.destination_port)) && errno == EPERM) {
      result_.error = concat("the host's firewall does not let UDP out of ", flow_.from.name);
    }
  }

  const FlowSpec& flow_;
  Fd socket_;
  std::string_view token_;
  Traced result_;
  std::uint8_t ttl_ = kFullTtl;
  int attempts_ = 0;
  Clock::time_point asked_at_;
  Clock::time_point pinged_at_;
};

}  // namespace

Outcome trace(const TraceRequest& request, Call& call) {
  std::list<FlowTrace> running;
  auto next = request.flows.begin();
  auto next_start = Clock::now();
  while (!call.cancelled && (next != request.flows.end() || !running.empty())) {
    if (next != request.flows.end() && running.size() < kMostAtOnce && Clock::now() >= next_start) {
      if (auto socket = open_flow_socket(*next)) {
        running.emplace_back(*next, std::move(*socket), request.token);
      } else {
        call.reply(Traced{.flow = next->id, .error = socket.error().message});
      }
      ++next;
      next_start = Clock::now() + kStagger;
    }
    std::vector<pollfd> watched;
    for (const FlowTrace& flow : running) watched.push_back({flow.descriptor(), POLLIN, 0});
    poll(watched.data(), watched.size(),
         static_cast<int>((next != request.flows.end() ? kStagger : kPatience / 10).count()));
    running.remove_if([&](FlowTrace& flow) {
      flow.advance();
      if (flow.done()) call.reply(flow.result());
      return flow.done();
    });
  }
  return Done{};
}

}  // namespace starctl::agent
