#pragma once

#include "core/protocol/rails.h"
#include "core/units.h"

namespace starctl {

// Messages that send, trace and count probe packets.

constexpr std::size_t kTokenBytes = 14;  // the token is the run's secret; packets without it are ignored

enum class FlowId : std::uint32_t {};
enum class BurstId : std::uint32_t {};
using UdpPort = std::uint16_t;
using PacketCount = std::uint32_t;

struct ProbeInterface {
  std::string name;
  IpAddress address;
  std::optional<RailConfig> rdma{};  // on an RDMA plane
  std::uint8_t traffic_class = 0;

  static auto on_wire(auto& self) { return std::tie(self.name, self.address, self.rdma, self.traffic_class); }
};

// Starts receiving probes that carry the token. Answered by one Listening for each interface.
struct ListenRequest {
  std::string token;
  std::vector<ProbeInterface> interfaces;
  UdpPort port = 0;  // 0 lets the kernel choose

  static auto on_wire(auto& self) { return std::tie(self.token, self.interfaces, self.port); }
};

// How a port's probes are sent. Only `verbs` and `roce_port` pass the same filters and queues as RDMA traffic.
enum class ProbeTransport : std::uint8_t { verbs, roce_port, udp };
constexpr auto enum_names(ProbeTransport /*tag*/) { return names("verbs", "roce_port", "udp"); }

struct Listening {
  std::string interface;
  UdpPort port = 0;
  std::string error{};
  ProbeTransport carrier = ProbeTransport::udp;
  std::optional<RailAddress> queue{};  // where to send RDMA UD datagrams to reach this interface
  std::optional<AgentError> why_not_verbs{};

  static auto on_wire(auto& self) {
    return std::tie(self.interface, self.port, self.error, self.carrier, self.queue, self.why_not_verbs);
  }
};

// The hops that a trace queries; bit 0 is the first. A flow that is lost or takes a longer path is traced at every hop.
using HopMask = std::uint32_t;
constexpr HopMask kEveryHop = ~HopMask{0};

struct FlowSpec {
  FlowId id{};
  ProbeInterface from;
  UdpPort source_port = 0;
  IpAddress destination;
  UdpPort destination_port = 0;
  std::uint8_t planned_hops = 0;       // how far to trace when the destination does not answer
  UdpPort plain_port = 0;              // for a flow to RoCE's port 4791: where the destination answers plain UDP
  std::optional<RailAddress> queue{};  // set if the flow uses RDMA UD datagrams
  HopMask asked_hops = kEveryHop;

  static auto on_wire(auto& self) {
    return std::tie(self.id, self.from, self.source_port, self.destination, self.destination_port, self.planned_hops,
                    self.plain_port, self.asked_hops, self.queue);
  }
};

// Answered by one Traced for each flow.
struct TraceRequest {
  std::string token;
  std::vector<FlowSpec> flows;
  bool is_urgent = false;  // retries sooner, so the round-trip time is not reliable
  bool is_tcp = false;
  Millis spread{};  // the flows start evenly over this time, to stay below the switches' ICMP rate limits

  static auto on_wire(auto& self) { return std::tie(self.token, self.flows, self.is_urgent, self.is_tcp, self.spread); }
};

struct Traced {
  FlowId flow{};
  std::vector<std::optional<IpAddress>> hops{};  // empty where a router stayed silent
  std::optional<Micros> round_trip{};            // set when the destination answered; `hops` then has the true length
  std::string error{};                           // the flow could not be sent at all
  UdpPort real_source_port = 0;                  // 0 where it is not known
  bool plain_udp_passed = false;
  bool has_no_route = false;  // the cause of `error`

  static void fields(auto& self, auto&& field) {
    field("flow", self.flow);
    field("hops", self.hops);
    field("rtt_us", self.round_trip);
    field("real_source_port", self.real_source_port);
    field("plain_udp_passed", self.plain_udp_passed);
    field("has_no_route", self.has_no_route);
    field("error", self.error);
  }
};

struct Burst {
  BurstId id{};
  FlowSpec flow;
  std::uint16_t ip_bytes = 0;
  PacketCount packets = 0;

  static auto on_wire(auto& self) { return std::tie(self.id, self.flow, self.ip_bytes, self.packets); }
};

constexpr std::uint16_t kSmallProbeBytes = 64;  // over IPv6 they are 20 bytes longer
constexpr std::size_t kIpAndUdpBytes = 28;      // the two headers
constexpr std::size_t kIpv6AndUdpBytes = 48;
constexpr PacketCount kMaxBurstPackets = 1'000'000;

// Answered by one Sent for each burst.
struct SendRequest {
  std::string token;
  std::vector<Burst> bursts;
  std::uint32_t packets_per_second = 0;  // on each interface

  static auto on_wire(auto& self) { return std::tie(self.token, self.bursts, self.packets_per_second); }
};

struct Sent {
  BurstId burst{};
  PacketCount packets = 0;
  std::string error{};

  static auto on_wire(auto& self) { return std::tie(self.burst, self.packets, self.error); }
};

// Answered by one Arrivals for each listening interface. A repeated request returns the same bursts, with late packets.
struct CountRequest {
  BurstId first{};  // earlier bursts are forgotten

  static auto on_wire(auto& self) { return std::tie(self.first); }
};

// How a burst's packets arrived, apart from their number.
struct ArrivalPattern {
  PacketCount gaps = 0;       // runs of lost packets before the last packet that arrived
  PacketCount reordered = 0;  // overtaken by a later one
  PacketCount duplicates = 0;
  PacketCount ecn_marked = 0;  // by a congested queue on the way
  PacketCount late = 0;        // arrived long after the burst ended; the controller counts these

  static void fields(auto& self, auto&& field) {
    field("gaps", self.gaps);
    field("reordered", self.reordered);
    field("duplicates", self.duplicates);
    field("ecn_marked", self.ecn_marked);
    field("late", self.late);
  }
};

struct BurstArrivals {
  BurstId burst{};
  PacketCount packets = 0;
  PacketCount on_other_interface = 0;
  ArrivalPattern pattern{};

  static auto on_wire(auto& self) { return std::tie(self.burst, self.packets, self.on_other_interface, self.pattern); }
};

struct Arrivals {
  std::string interface;
  std::vector<BurstArrivals> bursts{};
  PacketCount socket_drops = 0;  // reached the host, which was too busy to read them

  static auto on_wire(auto& self) { return std::tie(self.interface, self.bursts, self.socket_drops); }
};

}  // namespace starctl
