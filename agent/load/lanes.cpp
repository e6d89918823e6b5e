#include "agent/load/lanes.h"

#include "agent/probe_receiver.h"
#include "agent/tracer.h"
#include "core/disjoint_paths.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::size_t kPortsTriedForLanes = 24;

struct AnsweredFlows {
  std::vector<FlowSpec> flows;
  std::vector<HopNames> paths;
};

AnsweredFlows trace_leg(const RailUse& own, const Leg& peer, const std::string& token, std::size_t count) {
  TraceRequest request{token};
  {
    std::vector<Fd> claims;
    while (claims.size() < count && bind_to(claims.emplace_back(new_udp_socket(*own.address)), *own.address, 0))
      request.flows.push_back({static_cast<FlowId>(request.flows.size()),
                               {own.interface, *own.address, {}, own.traffic_class},
                               port_of(claims.back()),
                               peer.ip,
                               peer.udp_port});
  }
  AnsweredFlows answered;
  Call call{[&](const Message& reply) {
    const auto& traced = std::get<Traced>(reply);
    if (!traced.round_trip) return;
    answered.flows.push_back(request.flows.at(static_cast<std::size_t>(traced.flow)));
    HopNames& path = answered.paths.emplace_back();
    for (const auto& hop : traced.hops) path.push_back(hop ? to_string(*hop) : "*");
  }};
  ProbeReceiver without_verbs;
  return trace(request, without_verbs, call) ? answered : AnsweredFlows{};
}

std::vector<Lane> lanes_on(const RailUse& own, const Leg& peer, const std::string& token) {
  const auto [flows, paths] = trace_leg(own, peer, token, kPortsTriedForLanes);
  std::vector<Lane> lanes;
  auto chosen = disjoint_paths(paths);
  // Switches that limit their answers leave most paths unknown. Another source port is then likely to be another path.
  for (std::size_t i = 0; i < paths.size() && chosen.size() < kMostLanes; ++i) {
    if (std::count(paths[i].begin(), paths[i].end(), "*") > 0 && std::count(chosen.begin(), chosen.end(), i) == 0)
      chosen.push_back(i);
  }
  for (const std::size_t i : chosen) {
    if (auto socket = open_flow_socket(flows[i]))
      lanes.push_back({std::move(*socket), SocketAddress(peer.ip, peer.udp_port),
                       fmt::format("{} port {}{}{}", own.interface, flows[i].source_port,
                                   paths[i].empty() ? "" : " via ", join(paths[i], " "))});
  }
  return lanes;
}

}  // namespace

std::vector<Lane> find_lanes(const std::vector<RailUse>& legs, const RailAddress& peer, const std::string& token,
                             const Party& party) {
  // The peer may not have started to answer.
  for (const auto deadline = Clock::now() + party.seat.patience;
       Clock::now() < deadline && trace_leg(legs.front(), peer.legs.at(0), token, 4).flows.empty();
       std::this_thread::sleep_for(kCancelLatency))
    party.throw_if_over();
  auto lanes = lanes_on(legs.front(), peer.legs.at(0), token);
  if (lanes.empty())
    throw Troubled(TroubleKind::path, fmt::format("no UDP from {} is answered by {}", legs.front().name, peer.name),
                   "Check the hosts' firewalls, and the way between the two with `starctl probe ping`.");
  auto spares = legs.size() > 1 && peer.legs.size() > 1 ? lanes_on(legs[1], peer.legs[1], token) : std::vector<Lane>();
  if (!spares.empty())
    lanes.insert(lanes.begin() + std::min<std::ptrdiff_t>(2, std::ssize(lanes)), std::move(spares.back()));
  if (lanes.size() > kMostLanes) lanes.erase(lanes.begin() + kMostLanes, lanes.end());
  return lanes;
}

}  // namespace starctl::agent
