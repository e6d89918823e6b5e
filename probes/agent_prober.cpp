#include <algorithm>

#include "core/text.h"
#include "devices/fleet/port_reader.h"
#include "devices/fleet/switch_driver.h"
#include "devices/infiniband/forwarding.h"
#include "devices/linux/linux_routes.h"
#include "devices/switches/fabric_survey.h"
#include "probes/burst_exchange.h"
#include "probes/prober.h"
#include "probes/trace_pacer.h"

namespace starctl {
namespace {

constexpr Millis kLongestTrace{3000};
constexpr Millis kWaitForLatePackets{40};
constexpr Millis kWaitOnFirstTry{5};
constexpr std::uint32_t kRateOfShortBursts = 10'000;  // packets a second
// Packets in a survey flow's first and second try. The second keeps random loss from looking like a black hole.
constexpr std::array<PacketCount, 2> kSurveyPackets = {1, 8};
// The survey's flows are not stored, so they have their own range of ids.
constexpr std::size_t kFirstSurveyFlow = std::size_t{1} << 31U;

class AgentProber : public Prober {
 public:
  AgentProber(Fleet& fleet, const Cluster& cluster, UdpPort port)
      : fleet_(fleet),
        cluster_(cluster),
        inventory_(cluster.inventory),
        facts_(cluster.facts),
        reader_(fleet, inventory_, cluster.scope, facts_),
        endpoints_(fleet, cluster_),
        exchange_(fleet, inventory_, endpoints_),
        pacer_(inventory_),
        wanted_port_(port) {}

  bool read_counters(ReadKind read_kind) override { return reader_.read_all_counters(read_kind); }
  bool pause(Millis time) override { return fleet_.pause(time, "waiting for the switches' counters"); }
  void record(Record record) override { fleet_.record(std::move(record)); }

  bool listen(const std::vector<PortId>& ports) override {
    auto switches = cluster_.scope.switches();
    std::erase_if(switches, [&](DeviceId id) { return !facts_[id].login; });
    fleet_.keep_shells(switches);
    return endpoints_.listen(ports, wanted_port_) && read_forwarding_tables();
  }

  bool trace(const std::vector<Flow>& flows) override {
    const Millis spread = pacer_.spread_for(flows, Clock::now());
    std::map<DeviceId, TraceRequest> requests;
    for (const Flow& flow : flows) {
      const TraceRequest blank{.token = endpoints_.token(), .is_tcp = flow.tcp_port != 0, .spread = spread};
      const FlowSpec& spec = flows_.emplace_back(flow, endpoints_.new_flow(id_at<FlowId>(flows_.size()), flow)).second;
      requests.try_emplace(inventory_.device_at(flow.from), blank).first->second.flows.push_back(spec);
    }
    for (auto& entry : requests) {
      const Millis time = spread + kLongestTrace * (1 + entry.second.flows.size() / 100);
      fleet_.ask(entry.first, std::move(entry.second), time, [this, host = entry.first](Message reply) {
        if (auto* traced = std::get_if<Traced>(&reply); traced != nullptr && is_flow_of(host, traced->flow))
          record_trace(std::move(*traced));
      });
    }
    return fleet_.wait(fmt::format("tracing {}", counted(flows.size(), "flow")));
  }

  std::optional<std::map<FlowId, Hops>> trace_again(const std::vector<FlowId>& flows) override {
    std::map<DeviceId, TraceRequest> requests;
    for (const FlowId id : flows) {
      const auto& [flow, spec] = flows_[index_of(id)];
      const TraceRequest blank{.token = endpoints_.token(), .is_urgent = true};
      requests.try_emplace(inventory_.device_at(flow.from), blank).first->second.flows.push_back(spec);
    }
    const auto hops = std::make_shared<std::map<FlowId, Hops>>();
    for (auto& entry : requests) {
      fleet_.ask(
          entry.first, std::move(entry.second), kLongestTrace, [this, hops, host = entry.first](const Message& reply) {
            if (const auto* traced = std::get_if<Traced>(&reply); traced != nullptr && is_flow_of(host, traced->flow))
              (*hops)[traced->flow] = traced->hops;
          });
    }
    return fleet_.wait("tracing again") ? std::optional(*hops) : std::nullopt;
  }

  bool send(std::uint32_t round, const std::map<FlowId, PacketCount>& packets,
            std::uint32_t packets_per_second) override {
    std::vector<ExchangedBurst> bursts;
    for (const auto& [id, count] : packets) {
      const auto& [flow, spec] = flows_[index_of(id)];
      for (const Mtu size : {kSmallProbeBytes, endpoints_.full_size_of(flow, spec)})
        bursts.push_back({flow,
                          {{}, spec, size, std::min(count, kMaxBurstPackets)},
                          {.flow = id, .round = round, .ip_bytes = size}});
    }
    auto done = exchange_.run(std::move(bursts), packets_per_second, timeout(),
                              fmt::format("round {}: probing {}", round + 1, counted(packets.size(), "flow")));
    rounds_sent_ = std::max(rounds_sent_, round + 1);
    if (!done) return false;
    for (ExchangedBurst& each : *done) {
      if (each.is_counted) fleet_.record(std::move(each.count));
    }
    return true;
  }

  std::optional<std::map<FlowId, Mark>> mark(const std::map<FlowId, PacketCount>& packets) override {
    std::vector<ExchangedBurst> bursts;
    bursts.reserve(packets.size());
    for (const auto& [id, count] : packets)
      bursts.push_back({flows_[index_of(id)].first, {{}, flows_[index_of(id)].second, kSmallProbeBytes, count}});
    const auto done =
        exchange_.run(std::move(bursts), kRateOfShortBursts, timeout(), "finding the cables that flows take");
    if (!done) return std::nullopt;
    std::map<FlowId, Mark> tallies;
    for (const ExchangedBurst& each : *done)
      tallies[each.burst.flow.id] = {each.count.sent, each.count.sent - each.count.received,
                                     each.count.pattern.duplicates};
    return tallies;
  }

  std::optional<std::vector<Failure>> survey(const std::vector<Flow>& flows) override {
    std::vector<ExchangedBurst> bursts;
    bursts.reserve(flows.size());
    for (Flow flow : flows) {
      // Soft-RoCE would need a queue pair for each flow.
      flow.is_plain_udp = endpoints_.all().at(flow.from).is_software;
      FlowSpec spec = endpoints_.new_flow(id_at<FlowId>(next_survey_flow_++), flow);
      flow.source_port = spec.source_port;
      // A full-size packet also finds a route or a filter that drops only large packets.
      const Mtu size = endpoints_.full_size_of(flow, spec);
      bursts.push_back({flow, {{}, std::move(spec), size}});
    }
    for (const PacketCount packets : kSurveyPackets) {
      for (ExchangedBurst& each : bursts) {
        each.burst.packets = packets;
        each.count = {};
      }
      // The first try waits only briefly. A flow whose packet is late just gets the second try.
      const Millis wait = packets == kSurveyPackets.back() ? timeout() : kWaitOnFirstTry;
      auto done = exchange_.run(std::move(bursts), kRateOfShortBursts, wait,
                                fmt::format("surveying {}", counted(flows.size(), "flow")));
      if (!done) return std::nullopt;
      bursts = std::move(*done);
      std::erase_if(bursts, [&](const ExchangedBurst& each) {
        return each.count.received > 0 || !each.is_counted || fleet_.has_lost(inventory_.device_at(each.flow.from));
      });
    }
    std::vector<Failure> failures;
    failures.reserve(bursts.size());
    for (const ExchangedBurst& each : bursts) failures.push_back({each.flow, each.count.sent > 0});
    return failures;
  }

  bool read_traffic(const std::vector<DeviceId>& switches) override {
    auto asked = switches;
    std::erase_if(asked, [&](DeviceId id) { return !facts_[id].login || silent_.contains(id); });
    std::map<DeviceId, std::size_t> before;
    for (const DeviceId id : asked) {
      before[id] = readings_of(id);
      fleet_.read_switch(id, ReadKind::traffic, rounds_sent_);
    }
    if (!fleet_.wait("reading the switches' counters")) return false;
    for (const DeviceId id : asked) {
      if (readings_of(id) == before[id]) silent_.insert(id);
    }
    return true;
  }

  bool read_route_tables(const std::vector<DeviceId>& devices) override {
    for (const DeviceId id : devices) {
      const Device& device = inventory_[id];
      if (device.is_host() && !fleet_.has_lost(id)) {
        fleet_.read_host(id, route_table_items(), [&fleet = fleet_](Capture capture) {
          fleet.record(RouteCapture{std::move(capture.device), std::move(capture.items)});
        });
      } else if (!device.is_host() && has_a_shell(id) && os_of(id).has(SwitchCapability::route_tables)) {
        fleet_.run_steps(id, os_of(id).route_table_steps(),
                         [&fleet = fleet_, name = device.name](std::vector<Captured> items) {
                           fleet.record(RouteCapture{name, std::move(items)});
                         });
      }
    }
    return fleet_.wait("reading routing tables");
  }

  // A switch whose OS has no path query gives no answer.
  std::optional<std::vector<std::optional<PortId>>> look_up(const std::vector<Lookup>& lookups) override {
    std::map<DeviceId, std::pair<std::vector<RouteQuery>, std::vector<std::size_t>>> by_switch;
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      const auto [id, ingress] = lookups[i];
      const DeviceId device = inventory_.device_at(ingress);
      const Interface* interface = find_interface(inventory_, ingress, facts_[device]);
      if (!os_of(device).has(SwitchCapability::path_query) || !has_a_shell(device) || interface == nullptr) continue;
      const auto& [flow, spec] = flows_[index_of(id)];
      by_switch[device].first.push_back({spec.from.address, spec.destination,
                                         facts_.sweep.flows.at(id).trace.real_source_port, spec.destination_port,
                                         flow.tcp_port != 0, interface->name});
      by_switch[device].second.push_back(i);
    }
    std::vector<std::optional<PortId>> egresses(lookups.size());
    const auto answers = std::make_shared<std::map<DeviceId, std::vector<Captured>>>();
    for (const auto& entry : by_switch) {
      fleet_.run_steps(
          entry.first, os_of(entry.first).path_query->steps(entry.second.first),
          [answers, device = entry.first](std::vector<Captured> items) { (*answers)[device] = std::move(items); });
    }
    if (!fleet_.wait("asking the switches for next hops")) return std::nullopt;
    for (const auto& [device, asked] : by_switch) {
      if ((*answers)[device].empty()) silent_.insert(device);
      const auto ports = ports_by_interface(device);
      const auto interfaces = os_of(device).path_query->parse(asked.first, (*answers)[device]);
      for (std::size_t i = 0; i < interfaces.size(); ++i) {
        if (ports.contains(interfaces[i])) egresses[asked.second[i]] = ports.at(interfaces[i]);
      }
    }
    return egresses;
  }

 private:
  Millis timeout() const { return kWaitForLatePackets + std::chrono::ceil<Millis>(slowest_answer_); }

  const SwitchOs& os_of(DeviceId id) const { return switch_os(inventory_[id].os); }

  bool is_flow_of(DeviceId host, FlowId id) const {
    return index_of(id) < flows_.size() && inventory_.device_at(flows_[index_of(id)].first.from) == host;
  }

  // A switch that is read through its API may refuse SSH, and refused logins can lock the account.
  bool has_a_shell(DeviceId id) const {
    return facts_[id].login && inventory_[id].has_shell() && !silent_.contains(id) &&
           !is_reached_by_api(inventory_[id], fleet_.pool().options());
  }

  std::size_t readings_of(DeviceId id) const {
    return facts_.sweep.traffic.contains(id) ? facts_.sweep.traffic.at(id).size() : 0;
  }

  std::map<std::string, PortId> ports_by_interface(DeviceId device) const {
    std::map<std::string, PortId> ports;
    for (const PortId port : inventory_.ports_of(device)) {
      if (const Interface* interface = find_interface(inventory_, port, facts_[device])) ports[interface->name] = port;
    }
    return ports;
  }

  void record_trace(Traced traced) {
    const auto& [flow, spec] = flows_[index_of(traced.flow)];
    slowest_answer_ = std::max(slowest_answer_, std::min<Micros>(traced.round_trip.value_or(Micros()), kLongestTrace));
    const auto forwarded = routes_ ? forwarded_path(inventory_, *routes_, flow.from, flow.to) : std::vector<PortId>();
    fleet_.record(TraceRecord{name_port(inventory_, flow.from), name_port(inventory_, flow.to), spec.source_port,
                              spec.destination_port, std::move(traced), endpoints_.carrier_of(flow),
                              name_ports(inventory_, forwarded), spec.planned_hops});
  }

  bool read_forwarding_tables() {
    const bool are_used = std::ranges::any_of(endpoints_.all(), [&](const auto& entry) {
      const Plane& plane = inventory_.plane_of(entry.first);
      return plane.transport == Transport::infiniband && !plane.is_adaptive() && entry.second.listening.queue;
    });
    if (!are_used) return true;
    if (!reader_.read_devices(cluster_.scope.hosts(), ReadKind::routes) || !reader_.scan_subnets(ReadKind::routes))
      return false;
    routes_.emplace(view_fabric(inventory_, cluster_.scope, facts_, ReadKind::routes));
    return true;
  }

  Fleet& fleet_;
  Cluster cluster_;
  const Inventory& inventory_;
  const ClusterFacts& facts_;
  PortReader reader_;
  ProbeEndpoints endpoints_;
  BurstExchange exchange_;
  TracePacer pacer_;
  std::optional<FabricView> routes_;
  UdpPort wanted_port_;
  std::vector<std::pair<Flow, FlowSpec>> flows_;  // by FlowId
  std::size_t next_survey_flow_ = kFirstSurveyFlow;
  std::uint32_t rounds_sent_ = 0;
  std::set<DeviceId> silent_;  // switches that did not answer; each further try would cost a timeout
  Micros slowest_answer_{};
};

}  // namespace

std::unique_ptr<Prober> make_prober(Fleet& fleet, const Cluster& cluster, UdpPort port) {
  return std::make_unique<AgentProber>(fleet, cluster, port);
}

}  // namespace starctl
