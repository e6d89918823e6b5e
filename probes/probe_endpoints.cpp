#include "probes/probe_endpoints.h"

#include <algorithm>
#include <random>

#include "checks/load/transfer_grades.h"
#include "evidence/device_facts.h"
#include "probes/rail_config.h"

namespace starctl {
namespace {

constexpr double kMaxShareOfLink = 0.04;     // probes use at most 4% of a link's speed
constexpr double kMaxSoftwarePackets = 400;  // per second; Soft-RoCE drops packets if its CPU cannot keep up

}  // namespace

Result<ProbeEndpoints::Endpoint> ProbeEndpoints::endpoint_at(PortId port) const {
  const Inventory& inventory = cluster_.inventory;
  const DeviceFacts& facts = cluster_.facts[inventory.device_at(port)];
  const Interface* interface = find_addressed_interface(inventory, port, facts);
  const Transport transport = inventory.plane_of(port).transport;
  if (interface == nullptr || (transport != Transport::infiniband && interface->mtu.value_or(0) <= kSmallProbeBytes))
    return Error{"the host's interface was not found"};
  if (transport != Transport::infiniband && !interface->has_address())
    return Error{"the host's port has no IP address, and neither has a VLAN, bond or virtual function on it"};
  RailConfig use = rail_config_of(cluster_, port);
  if (transport == Transport::infiniband) use.address.reset();
  const auto rdma = transport == Transport::ethernet ? std::nullopt : std::optional(use);
  return Endpoint{.interface = {interface->name, use.address.value_or(IpAddress()), rdma, use.traffic_class},
                  .mtu = static_cast<Mtu>(std::min<std::uint32_t>(interface->mtu.value_or(0), 65535)),
                  .speed = find_interface(inventory, port, facts)->speed,
                  .is_software = is_software_port(cluster_, port),
                  .next_source_port = std::random_device()() % kFlowLabels};
}

bool ProbeEndpoints::listen(const std::vector<PortId>& ports, UdpPort wanted_port) {
  const Inventory& inventory = cluster_.inventory;
  std::map<DeviceId, ListenRequest> requests;
  for (const PortId port : ports) {
    const DeviceId host = inventory.device_at(port);
    if (!cluster_.facts[host].login) continue;
    const auto endpoint = endpoint_at(port);
    if (!endpoint) {
      fleet_.record(ProbePort{name_port(inventory, port), endpoint.error().message});
      continue;
    }
    endpoints_[port] = *endpoint;
    auto& interfaces = requests.try_emplace(host, ListenRequest{token_, {}, wanted_port}).first->second.interfaces;
    if (std::ranges::none_of(interfaces, [&](const auto& each) { return each.name == endpoint->interface.name; }))
      interfaces.push_back(endpoint->interface);
  }
  for (auto& entry : requests) {
    fleet_.ask(entry.first, std::move(entry.second), {}, [this, host = entry.first](const Message& reply) {
      const auto* listening = std::get_if<Listening>(&reply);
      if (listening == nullptr) return;
      for (const PortId port : ports_with(host, listening->interface)) {
        Endpoint& endpoint = endpoints_[port];
        endpoint.listening = *listening;
        fleet_.record(ProbePort{name_port(cluster_.inventory, port), listening->error, listening->why_not_verbs,
                                listening->interface,
                                listening->port != 0 ? std::optional(endpoint.interface.address) : std::nullopt});
      }
    });
  }
  return fleet_.wait("opening probe ports");
}

std::vector<PortId> ProbeEndpoints::ports_with(DeviceId host, const std::string& interface) const {
  std::vector<PortId> ports;
  for (const PortId port : cluster_.inventory.ports_of(host)) {
    if (endpoints_.contains(port) && endpoints_.at(port).interface.name == interface) ports.push_back(port);
  }
  return ports;
}

ProbeTransport ProbeEndpoints::carrier_of(const Prober::Flow& flow) const {
  const ProbeTransport received = endpoints_.at(flow.to).listening.carrier;
  if (flow.is_plain_udp) return ProbeTransport::udp;
  return received != ProbeTransport::verbs || endpoints_.at(flow.from).listening.queue ? received : ProbeTransport::udp;
}

// A source port is RoCE's first port plus a flow label. Label 0 is skipped, because mlx5 would then pick one at random.
FlowSpec ProbeEndpoints::new_flow(FlowId id, const Prober::Flow& flow) {
  // The members of a bond share an address, and so one series of source ports.
  const auto members = ports_with(cluster_.inventory.device_at(flow.from), endpoints_.at(flow.from).interface.name);
  Endpoint& from = endpoints_.at(members.front());
  const Endpoint& to = endpoints_.at(flow.to);
  FlowSpec spec{.id = id,
                .from = {from.interface.name, from.interface.address, {}, from.interface.traffic_class},
                .source_port = flow.source_port,
                .destination = to.interface.address,
                .destination_port = flow.tcp_port != 0 ? flow.tcp_port : to.listening.port,
                .planned_hops = static_cast<std::uint8_t>(flow.planned_hops),
                .asked_hops = flow.asked_hops};
  if (flow.source_port == 0)
    spec.source_port = static_cast<UdpPort>(kFirstRoceSourcePort + 1 + from.next_source_port++ % (kFlowLabels - 1));
  if (flow.tcp_port != 0) return spec;
  if (carrier_of(flow) == ProbeTransport::verbs) spec.queue = to.listening.queue;
  if (carrier_of(flow) != ProbeTransport::udp && to.listening.port != 0)
    spec.plain_port = std::exchange(spec.destination_port, kRocePort);
  return spec;
}

Mtu ProbeEndpoints::full_size_of(const Prober::Flow& flow, const FlowSpec& spec) const {
  const auto largest_at = [&](PortId port) {
    const Endpoint& endpoint = endpoints_.at(port);
    return spec.queue ? static_cast<Mtu>(endpoint.listening.queue->mtu + kIpAndUdpBytes) : endpoint.mtu;
  };
  return std::min(largest_at(flow.from), largest_at(flow.to));
}

std::uint32_t ProbeEndpoints::safe_packet_rate(const Prober::Flow& flow, double mean_bytes) const {
  double rate = 1e9;
  for (const PortId port : {flow.from, flow.to}) {
    const Endpoint& endpoint = endpoints_.at(port);
    if (endpoint.is_software) {
      rate = std::min(rate, kMaxSoftwarePackets);
    } else if (endpoint.speed) {
      rate = std::min(rate, std::max(kMaxShareOfLink * endpoint.speed->bytes_a_second() / mean_bytes, 100.0));
    }
  }
  return static_cast<std::uint32_t>(rate);
}

}  // namespace starctl
