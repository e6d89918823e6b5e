#include <algorithm>
#include <random>
#include <thread>

#include "core/text.h"
#include "probes/prober.h"
#include "remote/crypto.h"

namespace starctl {
namespace {

// RoCE's own range of source ports.
constexpr unsigned kFirstSourcePort = 49152;
constexpr unsigned kSourcePorts = 16384;
constexpr double kMostShareOfLink = 0.01;
constexpr Millis kLongestTrace{3000};
constexpr Millis kSettle{50};

class UdpProber : public Prober {
 public:
  UdpProber(Fleet& fleet, const Inventory& inventory, const ClusterFacts& facts, UdpPort port)
      : fleet_(fleet), inventory_(inventory), facts_(facts), wanted_port_(port) {}

  bool listen(const std::vector<PortId>& ports) override {
    std::map<DeviceId, ListenRequest> requests;
    for (const PortId port : ports) {
      const auto endpoint = endpoint_at(port);
      if (!endpoint) {
        fleet_.record(ProbePort{name_of_port(port), endpoint.error().message});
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
        endpoints_[*port].listens_on = listening->port;
        fleet_.record(ProbePort{name_of_port(*port), listening->error});
      });
    }
    return fleet_.wait("opening probe ports");
  }

  bool trace(const std::vector<Flow>& flows) override {
    std::map<DeviceId, TraceRequest> requests;
    for (const Flow& flow : flows) {
      Endpoint& from = endpoints_.at(flow.from);
      const Endpoint& to = endpoints_.at(flow.to);
      const auto source_port = static_cast<UdpPort>(kFirstSourcePort + from.next_source_port++ % kSourcePorts);
      const FlowSpec spec{id_at<FlowId>(flows_.size()), from.interface, source_port,
                          to.interface.address,         to.listens_on,  static_cast<std::uint8_t>(flow.planned_hops)};
      flows_.emplace_back(flow, spec);
      requests.try_emplace(inventory_[flow.from].device, TraceRequest{token_}).first->second.flows.push_back(spec);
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
        fleet_.record(TraceRecord{name_of_port(flow.from), name_of_port(flow.to), spec.source_port,
                                  spec.destination_port, std::move(*traced)});
      });
    }
    return fleet_.wait(concat("tracing ", counted(flows.size(), "flow")));
  }

  bool send(std::uint32_t round, const std::map<FlowId, PacketCount>& packets,
            std::uint32_t packets_per_second) override {
    std::map<DeviceId, SendRequest> requests;
    for (const auto& [id, count] : packets) {
      const auto& [flow, spec] = flows_[index_of(id)];
      const Mtu full = std::min(endpoints_[flow.from].mtu, endpoints_[flow.to].mtu);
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
    UdpPort listens_on = 0;
  };

  Result<Endpoint> endpoint_at(PortId port) {
    const Interface* interface = find_interface(inventory_, port, facts_[inventory_[port].device]);
    if (interface == nullptr || !interface->mtu || *interface->mtu <= kSmallProbeBytes)
      return Error{"the host's interface was not found"};
    if (interface->addresses.empty()) return Error{"the host's port has no IPv4 address"};
    auto address = interface->addresses.front();
    for (const InterfaceAddress& own : interface->addresses) {
      if (inventory_[port].address && inventory_[port].address->ip == own.ip) address = own;
    }
    return Endpoint{{interface->name, address.ip},
                    static_cast<Mtu>(std::min<std::uint32_t>(*interface->mtu, 65535)),
                    interface->speed,
                    std::random_device()() % kSourcePorts};
  }

  PortName name_of_port(PortId port) const { return {inventory_.owner(port).name, inventory_[port].name}; }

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
    if (!speed) return UINT32_MAX;
    const double bits_in_a_packet = 8.0 * (kSmallProbeBytes + full) / 2;
    return static_cast<std::uint32_t>(
        std::clamp(kMostShareOfLink * 1e6 * static_cast<double>(speed->megabits) / bits_in_a_packet, 100.0, 1e9));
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
  const Inventory& inventory_;
  const ClusterFacts& facts_;
  UdpPort wanted_port_;
  std::string token_ = random_bytes(kTokenBytes);
  std::map<PortId, Endpoint> endpoints_;
  std::vector<std::pair<Flow, FlowSpec>> flows_;  // by FlowId
  std::map<BurstId, CountRecord> bursts_;         // of the round in progress
  std::size_t next_burst_ = 0;
  Micros slowest_answer_{};
};

}  // namespace

std::unique_ptr<Prober> make_udp_prober(Fleet& fleet, const Inventory& inventory, const ClusterFacts& facts,
                                        UdpPort port) {
  return std::make_unique<UdpProber>(fleet, inventory, facts, port);
}

}  // namespace starctl
