#include <algorithm>
#include <random>
#include <thread>

#include "checks/load/transfer_grades.h"
#include "core/random.h"
#include "core/text.h"
#include "drivers/port_reader.h"
#include "formats/fabric/fabric_survey.h"
#include "formats/fabric/forwarding.h"
#include "probes/prober.h"
#include "probes/rail_use.h"

namespace starctl {
namespace {

constexpr double kMostShareOfLink = 0.01;
constexpr std::uint32_t kMostSoftwarePackets = 400;  // a second; Soft-RoCE loses what its processor cannot keep up with
constexpr Millis kLongestTrace{3000};
constexpr Millis kSettle{50};

class AgentProber : public Prober {
 public:
  AgentProber(Fleet& fleet, const Cluster& cluster, UdpPort port)
      : fleet_(fleet),
        cluster_(cluster),
        inventory_(cluster.inventory),
        facts_(cluster.facts),
        reader_(fleet, inventory_, cluster.scope, facts_),
        wanted_port_(port) {}

  bool read_counters(Look look) override { return reader_.count_everywhere(look); }

  bool listen(const std::vector<PortId>& ports) override {
    std::map<DeviceId, ListenRequest> requests;
    for (const PortId port : ports) {
      if (!facts_[inventory_[port].device].login) continue;
      const auto endpoint = endpoint_at(port);
      if (!endpoint) {
        fleet_.record(ProbePort{name_port(inventory_, port), endpoint.error().message});
        continue;
      }
      endpoints_[port] = *endpoint;
      requests.try_emplace(inventory_[port].device, ListenRequest{token_, {}, wanted_port_})
          .first->second.interfaces.push_back(endpoint->interface);
    }
    for (auto& entry : requests) {
      fleet_.ask(entry.first, std::move(entry.second), {}, [this, host = entry.first](const Message& reply) {
        const auto* listening = std::get_if<Listening>(&reply);
        const auto port = listening != nullptr ? port_with(host, listening->interface) : std::nullopt;
        if (!port) return;
        Endpoint& endpoint = endpoints_[*port];
        endpoint.listening = *listening;
        fleet_.record(ProbePort{name_port(inventory_, *port), listening->error, listening->why_not_verbs});
      });
    }
    return fleet_.wait("opening probe ports") && read_forwarding_tables();
  }

  bool trace(const std::vector<Flow>& flows) override {
    std::map<DeviceId, TraceRequest> requests;
    for (const Flow& flow : flows) {
      const FlowSpec spec = new_flow(flow);
      flows_.emplace_back(flow, spec);
      requests.try_emplace(inventory_[flow.from].device, TraceRequest{.token = token_, .is_tcp = flow.tcp_port != 0})
          .first->second.flows.push_back(spec);
    }
    for (auto& entry : requests) {
      const Millis time = kLongestTrace * (1 + entry.second.flows.size() / 100);
      fleet_.ask(entry.first, std::move(entry.second), time, [this, host = entry.first](Message reply) {
        auto* traced = std::get_if<Traced>(&reply);
        if (traced == nullptr || index_of(traced->flow) >= flows_.size()) return;
        const auto& [flow, spec] = flows_[index_of(traced->flow)];
        if (inventory_[flow.from].device != host) return;
        slowest_answer_ =
            std::max(slowest_answer_, std::min<Micros>(traced->round_trip.value_or(Micros()), kLongestTrace));
        fleet_.record(
            TraceRecord{name_port(inventory_, flow.from), name_port(inventory_, flow.to), spec.source_port,
                        spec.destination_port, std::move(*traced), carrier_of(flow),
                        name_ports(inventory_, routes_ ? forwarded_path(inventory_, *routes_, flow.from, flow.to)
                                                       : std::vector<PortId>())});
      });
    }
    return fleet_.wait(concat("tracing ", counted(flows.size(), "flow")));
  }

  bool have_moved(const std::vector<FlowId>& flows) override {
    std::map<DeviceId, TraceRequest> requests;
    for (const FlowId id : flows) {
      const auto& [flow, spec] = flows_[index_of(id)];
      requests.try_emplace(inventory_[flow.from].device, TraceRequest{token_}).first->second.flows.push_back(spec);
    }
    const auto moved = std::make_shared<bool>();
    for (auto& [host, request] : requests) {
      request.is_urgent = true;
      fleet_.ask(host, std::move(request), kLongestTrace, [this, moved](const Message& reply) {
        const auto* traced = std::get_if<Traced>(&reply);
        if (traced == nullptr || !facts_.sweep.flows.contains(traced->flow)) return;
        const auto& known = facts_.sweep.flows.at(traced->flow).trace.hops;
        for (std::size_t i = 0; i < std::min(known.size(), traced->hops.size()); ++i)
          *moved = *moved || (known[i] && traced->hops[i] && known[i] != traced->hops[i]);
      });
    }
    return !fleet_.wait("tracing again") || *moved;
  }

  bool send(std::uint32_t round, const std::map<FlowId, PacketCount>& packets,
            std::uint32_t packets_per_second) override {
    std::map<DeviceId, SendRequest> requests;
    for (const auto& [id, count] : packets) {
      const auto& [flow, spec] = flows_[index_of(id)];
      const Mtu full = std::min(largest_at(flow.from, spec), largest_at(flow.to, spec));
      auto& request =
          requests.try_emplace(inventory_[flow.from].device, SendRequest{token_, {}, packets_per_second}).first->second;
      request.packets_per_second =
          std::min({request.packets_per_second, gentle_rate(flow.from, full), gentle_rate(flow.to, full)});
      for (const Mtu size : {kSmallProbeBytes, full}) {
        request.bursts.push_back({id_at<BurstId>(next_burst_++), spec, size, std::min(count, kMaxBurstPackets)});
        bursts_[request.bursts.back().id] = {.flow = id, .round = round, .ip_bytes = size};
      }
    }
    for (auto& entry : requests) {
      const Millis time = 2 * time_to_send(entry.second);
      fleet_.ask(entry.first, std::move(entry.second), time, [this, host = entry.first](const Message& reply) {
        const auto* sent = std::get_if<Sent>(&reply);
        if (CountRecord* count = sent != nullptr ? burst_of(sent->burst, host, &Flow::from) : nullptr) {
          count->sent = sent->packets;
          count->send_error = sent->error;
        }
      });
    }
    if (!fleet_.wait(concat("round ", round + 1, ": probing ", counted(packets.size(), "flow")))) return false;
    std::this_thread::sleep_for(kSettle + slowest_answer_);
    return count_arrivals();
  }

 private:
  struct Endpoint {
    ProbeInterface interface;
    Mtu mtu = 0;
    std::optional<Speed> speed;
    unsigned next_source_port = 0;
    Listening listening{};
  };

  Result<Endpoint> endpoint_at(PortId port) {
    const Interface* interface = find_interface(inventory_, port, facts_[inventory_[port].device]);
    const Transport transport = inventory_.plane_of(port).transport;
    if (interface == nullptr || (transport != Transport::infiniband && interface->mtu.value_or(0) <= kSmallProbeBytes))
      return Error{"the host's interface was not found"};
    if (transport != Transport::infiniband && interface->addresses.empty())
      return Error{"the host's port has no IPv4 address"};
    RailUse use = rail_use_of(cluster_, port);
    if (transport == Transport::infiniband) use.address.reset();
    return Endpoint{{interface->name, use.address.value_or(Ipv4{}),
                     transport == Transport::ethernet ? std::nullopt : std::optional(use)},
                    static_cast<Mtu>(std::min<std::uint32_t>(interface->mtu.value_or(0), 65535)),
                    interface->speed,
                    std::random_device()() % kFlowLabels};
  }

  bool read_forwarding_tables() {
    const bool are_used = std::any_of(endpoints_.begin(), endpoints_.end(), [&](const auto& entry) {
      const Plane& plane = inventory_.plane_of(entry.first);
      return plane.transport == Transport::infiniband && !plane.is_adaptive() && entry.second.listening.queue;
    });
    if (!are_used) return true;
    if (!reader_.look_at(cluster_.scope.hosts(), Look::routes) || !reader_.scan_subnets(Look::routes)) return false;
    routes_.emplace(view_fabric(inventory_, cluster_.scope, facts_, Look::routes));
    return true;
  }

  ProbeCarrier carrier_of(const Flow& flow) const {
    const ProbeCarrier received = endpoints_.at(flow.to).listening.carrier;
    return received != ProbeCarrier::verbs || endpoints_.at(flow.from).listening.queue ? received : ProbeCarrier::udp;
  }

  // Source ports come from RoCE's own range. Label 0 would have mlx5 choose one at random.
  FlowSpec new_flow(const Flow& flow) {
    Endpoint& from = endpoints_.at(flow.from);
    const Endpoint& to = endpoints_.at(flow.to);
    FlowSpec spec{id_at<FlowId>(flows_.size()),
                  {from.interface.name, from.interface.address},
                  static_cast<UdpPort>(kFirstRoceSourcePort + 1 + from.next_source_port++ % (kFlowLabels - 1)),
                  to.interface.address,
                  to.listening.port,
                  static_cast<std::uint8_t>(flow.planned_hops)};
    if (flow.source_port != 0) spec.source_port = flow.source_port;
    if (flow.tcp_port != 0) {
      spec.destination_port = flow.tcp_port;
      return spec;
    }
    if (carrier_of(flow) == ProbeCarrier::verbs) spec.queue = to.listening.queue;
    if (carrier_of(flow) != ProbeCarrier::udp && to.listening.port != 0)
      spec.plain_port = std::exchange(spec.destination_port, kRocePort);
    return spec;
  }

  Mtu largest_at(PortId port, const FlowSpec& flow) const {
    const Endpoint& endpoint = endpoints_.at(port);
    return flow.queue ? static_cast<Mtu>(endpoint.listening.queue->mtu + kIpAndUdpBytes) : endpoint.mtu;
  }

  std::optional<PortId> port_with(DeviceId host, const std::string& interface) const {
    for (const PortId port : inventory_.ports_of(host)) {
      if (endpoints_.contains(port) && endpoints_.at(port).interface.name == interface) return port;
    }
    return std::nullopt;
  }

  // A host speaks only for its own end of a burst.
  CountRecord* burst_of(BurstId id, DeviceId host, PortId Flow::*end) {
    const auto found = bursts_.find(id);
    return found != bursts_.end() && inventory_[flows_[index_of(found->second.flow)].first.*end].device == host
               ? &found->second
               : nullptr;
  }

  std::uint32_t gentle_rate(PortId port, Mtu full) const {
    const auto speed = endpoints_.at(port).speed;
    if (is_software_port(cluster_, port)) return kMostSoftwarePackets;
    if (!speed) return UINT32_MAX;
    const double bits_in_a_packet = 8.0 * (kSmallProbeBytes + full) / 2;
    return static_cast<std::uint32_t>(
        std::clamp(kMostShareOfLink * speed->bits_a_second() / bits_in_a_packet, 100.0, 1e9));
  }

  static Millis time_to_send(const SendRequest& request) {
    std::map<std::string_view, std::uint64_t> packets;
    std::uint64_t most = 0;
    for (const Burst& burst : request.bursts) most = std::max(most, packets[burst.flow.from.name] += burst.packets);
    return Millis(most * 1000 / request.packets_per_second);
  }

  // Only a port that has answered says anything: the silence of a lost host is no loss of packets.
  bool count_arrivals() {
    std::set<DeviceId> receivers;
    for (const auto& [id, count] : bursts_) receivers.insert(inventory_[flows_[index_of(count.flow)].first.to].device);
    std::map<PortId, PacketCount> drops;
    for (const DeviceId host : receivers) {
      fleet_.ask(host, CountRequest{}, {}, [this, host, &drops](const Message& reply) {
        const auto* arrivals = std::get_if<Arrivals>(&reply);
        const auto port = arrivals != nullptr ? port_with(host, arrivals->interface) : std::nullopt;
        if (!port) return;
        drops[*port] = arrivals->socket_drops;
        for (const BurstArrivals& burst : arrivals->bursts) {
          CountRecord* count = burst_of(burst.burst, host, &Flow::to);
          if (count == nullptr) continue;
          count->received = std::min(burst.packets, count->sent);
          count->on_other_interface = burst.on_other_interface;
        }
      });
    }
    if (!fleet_.wait("counting arrivals")) return false;
    for (auto& [id, count] : std::exchange(bursts_, {})) {
      const auto answered = drops.find(flows_[index_of(count.flow)].first.to);
      if (answered == drops.end()) continue;
      count.receiver_drops = answered->second;
      fleet_.record(std::move(count));
    }
    return true;
  }

  Fleet& fleet_;
  Cluster cluster_;
  const Inventory& inventory_;
  const ClusterFacts& facts_;
  PortReader reader_;
  std::optional<FabricView> routes_;
  UdpPort wanted_port_;
  std::string token_ = random_bytes(kTokenBytes);
  std::map<PortId, Endpoint> endpoints_;
  std::vector<std::pair<Flow, FlowSpec>> flows_;  // by FlowId
  std::map<BurstId, CountRecord> bursts_;         // of the round in progress
  std::size_t next_burst_ = 0;
  Micros slowest_answer_{};
};

}  // namespace

std::unique_ptr<Prober> make_prober(Fleet& fleet, const Cluster& cluster, UdpPort port) {
  return std::make_unique<AgentProber>(fleet, cluster, port);
}

}  // namespace starctl
