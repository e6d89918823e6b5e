#include <poll.h>

#include <algorithm>
#include <list>
#include <random>

#include "agent/probe_receiver.h"
#include "agent/requests.h"
#include "agent/udp.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::uint8_t kFullTtl = 64;  // used for the ping; smaller values query routers

constexpr Millis kPingTimeout{100};
// One timeout per attempt. They are short, because waiting longer does not help with a router that rate-limits ICMP.
constexpr std::array kHopTimeouts = {Millis(30), Millis(70)};
constexpr std::array kUrgentTimeouts = {Millis(15), Millis(25), Millis(50), Millis(110)};
constexpr Millis kStagger{1};  // the least time between the starts of two traces
constexpr std::size_t kMaxAtOnce = 128;
constexpr int kSendFlowLabel = 33;  // IPV6_FLOWINFO_SEND, whose header clashes with glibc's

// A traceroute of one flow. It first pings the destination. That fills the neighbour tables on the way, and the TTL on
// arrival gives the number of routers. The routers are then queried one at a time, because many quote too little of a
// packet for two queries to be told apart.
//
// A flow to port 4791 also pings with ordinary UDP, to tell a filter from a dead cable. Its routers are queried with
// UDP that has the flow's five-tuple and RoCE headers, even if the flow itself uses RDMA datagrams.
class FlowTrace {
 public:
  // Throws AgentException.
  FlowTrace(FlowSpec flow, const TraceRequest& request, ProbeReceiver& ports)
      : flow_(std::move(flow)), token_(request.token), is_urgent_(request.is_urgent), ports_(ports), result_{flow_.id} {
    const auto wire = flow_.queue ? ports.open_flow(flow_) : DatagramPort::WireIdentity{flow_.source_port};
    // Over IPv6 the flow label is also in the IP header, and switches may hash it.
    if (flow_.queue) flow_label_ = flow_.source_port - kFirstRoceSourcePort;
    result_.real_source_port = wire.source_port;
    if (wire.source_port != 0) flow_.source_port = wire.source_port;
    headers_ = roce_headers_of(flow_, wire.queue_pair);
    if (flow_.destination_port != 0) {
      auto socket = open_flow_socket(flow_);
      if (!socket) throw path_error(socket.error().message);
      socket_ = std::move(*socket);
      set_option(socket_, flow_.from.address, kReceiveErrorsOption, 1);
      if (flow_label_ != 0 && flow_.destination.is_ipv6()) set_option(socket_, IPPROTO_IPV6, kSendFlowLabel, 1);
    }
    ask();
  }

  int descriptor() const { return socket_.get(); }
  bool done() const { return !result_.error.empty() || (ttl_ != kFullTtl && ttl_ > result_.hops.size()); }
  const Traced& result() const { return result_; }

  void advance() {
    while (const auto error = receive_datagram(socket_, token_, MSG_ERRQUEUE)) {
      const std::size_t ttl = error->packet ? error->packet->ttl : ttl_;
      if (!error->expired_at || ttl == 0 || ttl > result_.hops.size()) continue;
      // A slow router that was queried twice may answer again while the next hop is being queried.
      if (is_urgent_ && !error->packet && std::ranges::count(result_.hops, error->expired_at) > 0) continue;
      result_.hops[ttl - 1] = error->expired_at;
      if (ttl == ttl_) next_hop();
    }
    read_answers();
    if (done() || Clock::now() < asked_at_ + timeout()) return;
    if (attempts_ < max_attempts()) return ask();
    next_hop();
  }

 private:
  Millis timeout() const {
    if (is_urgent_) return kUrgentTimeouts.at(attempts_ - 1);
    return ttl_ == kFullTtl ? kPingTimeout : kHopTimeouts.at(attempts_ - 1);
  }

  std::size_t max_attempts() const {
    return is_urgent_ && ttl_ == kFullTtl ? kUrgentTimeouts.size() : kHopTimeouts.size();
  }

  bool should_query(std::uint8_t ttl) const {
    const bool is_off_path = !routers_ || !result_.round_trip || *routers_ > flow_.planned_hops;
    return is_off_path || (flow_.asked_hops >> (ttl - 1U) & 1U) != 0;
  }

  void read_answers() {
    while (const auto answer = receive_datagram(socket_, token_)) {
      const auto& packet = answer->packet;
      if (!packet || packet->kind != PacketKind::pong || packet->sequence != kFullTtl) continue;
      const bool is_plain = answer->from.port() == flow_.plain_port;
      result_.plain_udp_passed |= is_plain;
      if (result_.round_trip && !flow_.queue) continue;
      if (!is_plain) result_.round_trip = std::chrono::duration_cast<Micros>(Clock::now() - pinged_at_);
      routers_ = kFullTtl - std::clamp<std::uint8_t>(packet->ttl, kFullTtl / 2, kFullTtl);
      if (result_.real_source_port != 0) result_.hops.resize(*routers_);
    }
    if (const auto time = flow_.queue && !result_.round_trip ? ports_.answer_time(flow_.id) : std::nullopt)
      result_.round_trip = std::chrono::ceil<Micros>(std::max<Nanos>(*time - pinged_at_, Nanos(1)));
    if (ttl_ == kFullTtl && result_.round_trip && (routers_ || !socket_)) next_hop();
  }

  void next_hop() {
    if (ttl_ == kFullTtl && result_.real_source_port != 0)
      result_.hops.resize(routers_.value_or(std::min<std::size_t>(flow_.planned_hops, kFullTtl / 2)));
    ttl_ = ttl_ == kFullTtl ? 1 : static_cast<std::uint8_t>(ttl_ + 1);
    while (!done() && !should_query(ttl_)) ++ttl_;
    attempts_ = 0;
    if (!done()) ask();
  }

  void ask() {
    std::string payload = headers_ + std::string(kPacketHeaderBytes, '\0');
    write_packet(std::span(payload).subspan(headers_.size()), token_, {PacketKind::ping, ttl_, 0, ttl_});
    set_option(socket_, flow_.from.address, kHopLimitOption, ttl_);
    asked_at_ = Clock::now();
    ++attempts_;
    if (ttl_ != kFullTtl) return send_to(flow_.destination_port, payload);
    pinged_at_ = asked_at_;
    // Each ping is sent twice, because one lost ping would delay the next wave of traces on every host.
    for (int copy = 0; copy < 2; ++copy) {
      if (flow_.queue) ping_with_datagram();
      if (!flow_.queue) send_to(flow_.destination_port, payload);
      if (flow_.plain_port != 0) send_to(flow_.plain_port, payload);
    }
  }

  void ping_with_datagram() {
    try {
      ports_.send(flow_, {PacketKind::ping, 0, static_cast<std::uint32_t>(flow_.id), 0},
                  kSmallProbeBytes - kIpAndUdpBytes);
    } catch (const AgentException& failure) {
      result_.error = failure.agent_error.message;
    }
  }

  // Any failure except EPERM is an earlier ICMP error or a drop. The packet then counts as unanswered.
  void send_to(UdpPort port, std::span<const char> payload) {
    if (!send_datagram(socket_, payload, SocketAddress(flow_.destination, port, flow_label_)) && errno == EPERM &&
        !flow_.queue)
      result_.error = fmt::format("the host's firewall does not let UDP out of {}", flow_.from.name);
  }

  FlowSpec flow_;
  std::string_view token_;
  bool is_urgent_;
  ProbeReceiver& ports_;
  Fd socket_;  // none on InfiniBand
  std::string headers_;
  std::uint32_t flow_label_ = 0;
  std::optional<std::size_t> routers_;
  Traced result_;
  std::uint8_t ttl_ = kFullTtl;
  std::size_t attempts_ = 0;
  Clock::time_point asked_at_;
  Clock::time_point pinged_at_;
};

}  // namespace

Outcome trace(const TraceRequest& request, ProbeReceiver& ports, Call& call) {
  std::list<FlowTrace> running;
  auto next = request.flows.begin();
  // The random start keeps many hosts with few flows each from querying the switches at the same instant.
  const Micros spacing = Micros(request.spread) / std::max<std::int64_t>(std::ssize(request.flows), 1);
  auto next_start = Clock::now() + spacing * (std::random_device()() % 100) / 100;
  while (!call.cancelled && (next != request.flows.end() || !running.empty())) {
    if (next != request.flows.end() && running.size() < kMaxAtOnce && Clock::now() >= next_start) {
      try {
        running.emplace_back(*next, request, ports);
      } catch (const AgentException& failure) {
        call.reply(Traced{.flow = next->id,
                          .error = failure.agent_error.message,
                          .has_no_route = next->destination_port != 0 &&
                                          next->destination.is_ipv6() == next->from.address.is_ipv6() &&
                                          lacks_route(*next)});
      }
      ++next;
      next_start = Clock::now() + std::max<Micros>(spacing, kStagger);
    }
    std::vector<pollfd> watched;
    for (const FlowTrace& flow : running) watched.push_back({flow.descriptor(), POLLIN, 0});
    poll(watched.data(), watched.size(),
         static_cast<int>((next != request.flows.end() ? kStagger : kPingTimeout / 10).count()));
    running.remove_if([&](FlowTrace& flow) {
      flow.advance();
      if (flow.done()) call.reply(flow.result());
      return flow.done();
    });
  }
  return Done{};
}

}  // namespace starctl::agent
