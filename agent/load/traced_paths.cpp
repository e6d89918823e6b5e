#include "agent/load/traced_paths.h"

#include "agent/probe_receiver.h"
#include "agent/requests.h"
#include "core/disjoint_paths.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::size_t kSourcePortsTraced = 24;

struct AnsweredFlows {
  std::vector<FlowSpec> flows;
  std::vector<HopNames> hops;
};

AnsweredFlows trace_uplink(const RailConfig& own, const Uplink& peer, const std::string& token, std::size_t count) {
  TraceRequest request{token};
  {
    std::vector<Fd> claims;
    while (claims.size() < count && bind_to(claims.emplace_back(new_udp_socket(*own.address)), *own.address, 0))
      request.flows.push_back({.id = static_cast<FlowId>(request.flows.size()),
                               .from = {own.interface, *own.address, {}, own.traffic_class},
                               .source_port = port_of(claims.back()),
                               .destination = peer.ip,
                               .destination_port = peer.udp_port});
  }
  AnsweredFlows answered;
  Call call{[&](const Message& reply) {
    const auto& traced = std::get<Traced>(reply);
    if (!traced.round_trip) return;
    answered.flows.push_back(request.flows.at(static_cast<std::size_t>(traced.flow)));
    HopNames& names = answered.hops.emplace_back();
    for (const auto& hop : traced.hops) names.push_back(hop ? to_string(*hop) : "*");
  }};
  ProbeReceiver without_verbs;
  return trace(request, without_verbs, call) ? answered : AnsweredFlows{};
}

std::vector<TracedPath> paths_on(const RailConfig& own, const Uplink& peer, const std::string& token) {
  const auto [flows, hops] = trace_uplink(own, peer, token, kSourcePortsTraced);
  std::vector<TracedPath> paths;
  auto chosen = disjoint_paths(hops);
  // Switches that rate-limit ICMP leave most paths unknown. A different source port is then probably a different path.
  for (std::size_t i = 0; i < hops.size() && chosen.size() < kMaxPaths; ++i) {
    if (std::ranges::count(hops[i], "*") > 0 && std::ranges::count(chosen, i) == 0) chosen.push_back(i);
  }
  for (const std::size_t i : chosen) {
    if (auto socket = open_flow_socket(flows[i]))
      paths.push_back({std::move(*socket), SocketAddress(peer.ip, peer.udp_port),
                       fmt::format("{} port {}{}{}", own.interface, flows[i].source_port,
                                   hops[i].empty() ? "" : " via ", join(hops[i], " "))});
  }
  return paths;
}

}  // namespace

std::vector<TracedPath> find_paths(const std::vector<RailConfig>& uplinks, const RailAddress& peer,
                                   const std::string& token, const Group& group) {
  // Wait until the peer answers pings.
  for (const auto deadline = Clock::now() + group.timeout();
       Clock::now() < deadline && trace_uplink(uplinks.front(), peer.uplinks.at(0), token, 4).flows.empty();
       std::this_thread::sleep_for(kCancelLatency))
    group.throw_if_aborted();
  auto paths = paths_on(uplinks.front(), peer.uplinks.at(0), token);
  if (paths.empty())
    throw path_error(fmt::format("UDP from {} gets no answer from {}", uplinks.front().name, peer.name),
                     "Check the hosts' firewalls, and test the path with `starctl probe ping`.");
  auto spares = uplinks.size() > 1 && peer.uplinks.size() > 1 ? paths_on(uplinks[1], peer.uplinks[1], token)
                                                              : std::vector<TracedPath>();
  if (!spares.empty())
    paths.insert(paths.begin() + std::min<std::ptrdiff_t>(2, std::ssize(paths)), std::move(spares.back()));
  if (paths.size() > kMaxPaths) paths.erase(paths.begin() + kMaxPaths, paths.end());
  return paths;
}

}  // namespace starctl::agent
