#include <poll.h>

#include <list>

#include "agent/requests.h"
#include "agent/udp.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr Millis kRouterTimeout{100};
constexpr int kAttemptsAtARouter = 2;
constexpr std::size_t kMaxTcpTraces = 32;  // switches answer from a policed CPU queue

struct TcpTrace {
  const FlowSpec& flow;
  Traced result{.flow = flow.id, .real_source_port = flow.source_port};
  Fd socket{};
  int attempts = 0;
  Clock::time_point asked_at{};

  bool is_done() const { return !result.error.empty() || result.hops.size() >= flow.planned_hops; }

  void ask() {
    socket = Fd();
    socket = new_socket(flow.from.address, SOCK_STREAM | SOCK_NONBLOCK);
    bind_to_interface(socket, flow.from.name);
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(socket, flow.from.address, kReceiveErrorsOption, 1);
    set_option(socket, flow.from.address, kTrafficClassOption, flow.from.traffic_class);
    set_option(socket, flow.from.address, kHopLimitOption, static_cast<int>(result.hops.size() + 1));
    const SocketAddress to(flow.destination, flow.destination_port);
    if (!bind_to(socket, flow.from.address, flow.source_port) ||
        (connect(socket.get(), to.get(), SocketAddress::size()) != 0 && errno != EINPROGRESS))
      result.error = errno_text(errno);
    asked_at = Clock::now();
    ++attempts;
  }

  void advance(std::string_view token) {
    const auto answer = result.error.empty() ? receive_datagram(socket, token, MSG_ERRQUEUE) : std::nullopt;
    if (!answer && Clock::now() < asked_at + kRouterTimeout) return;
    if (answer || attempts == kAttemptsAtARouter) {
      result.hops.push_back(answer ? answer->expired_at : std::nullopt);
      attempts = 0;
    }
    if (!is_done()) ask();
  }
};

}  // namespace

Outcome trace_tcp(const TraceRequest& request, Call& call) {
  std::list<TcpTrace> running;
  const auto started = Clock::now();
  for (auto next = request.flows.begin(); !call.cancelled && (next != request.flows.end() || !running.empty());) {
    const auto is_due = [&] {
      return Clock::now() >= started + request.spread * (next - request.flows.begin()) / std::ssize(request.flows);
    };
    if (next != request.flows.end() && running.size() < kMaxTcpTraces && is_due())
      running.emplace_back(TcpTrace{*next++}).ask();
    poll(nullptr, 0, 1);
    running.remove_if([&](TcpTrace& trace) {
      trace.advance(request.token);
      if (trace.is_done()) call.reply(trace.result);
      return trace.is_done();
    });
  }
  return Done{};
}

}  // namespace starctl::agent
