#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/ip_address.h"
#include "core/protocol/capture.h"
#include "core/protocol/load_messages.h"
#include "core/result.h"
#include "core/units.h"

// What the controller and an agent say to each other; docs/protocol.md has the conversation.
namespace starctl {

constexpr std::uint32_t kProtocolVersion = 7;

// The agent's first bytes. Whatever precedes them is a login script's.
constexpr std::string_view kAgentGreeting = "@starctl-agent\n";

constexpr std::size_t kTokenBytes = 14;

enum class FlowId : std::uint32_t {};
enum class BurstId : std::uint32_t {};
using UdpPort = std::uint16_t;
using PacketCount = std::uint32_t;

// The first message each way. Its layout and its place in Message never change, so any two versions can compare.
struct Hello {
  std::uint32_t version = kProtocolVersion;
  static void fields(auto& self, auto&& field) { field("version", self.version); }
};

struct Settings {
  Millis heartbeat{};
  Millis silence_limit{};  // the agent exits after hearing nothing for this long

  static void fields(auto& self, auto&& field) {
    field("heartbeat", self.heartbeat);
    field("silence_limit", self.silence_limit);
  }
};

// The agent sends this once, when sudo first asks it for a password.
struct PasswordRequest {
  static void fields(auto& /*self*/, auto&& /*field*/) {}
};

struct PasswordReply {
  std::optional<std::string> password{};
  static void fields(auto& self, auto&& field) { field("password", self.password); }
};

struct Heartbeat {
  static void fields(auto& /*self*/, auto&& /*field*/) {}
};

struct Cancel {
  static void fields(auto& /*self*/, auto&& /*field*/) {}
};

// Ends every request, cancelled or not.
struct Finished {
  std::optional<Error> error{};
  static void fields(auto& self, auto&& field) { field("error", self.error); }
};

// Answered by one Captured for each item, as each completes.
struct CaptureRequest {
  std::vector<CaptureItem> items;
  Millis timeout{};

  static void fields(auto& self, auto&& field) {
    field("items", self.items);
    field("timeout", self.timeout);
  }
};

struct ProbeInterface {
  std::string name;
  IpAddress address;
  std::optional<RailUse> rdma{};  // on an RDMA plane
  std::uint8_t traffic_class = 0;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("address", self.address);
    field("rdma", self.rdma);
    field("traffic_class", self.traffic_class);
  }
};

// Starts receiving probes that carry the token. Answered by one Listening for each interface.
struct ListenRequest {
  std::string token;
  std::vector<ProbeInterface> interfaces;
  UdpPort port = 0;  // 0 lets the kernel choose

  static void fields(auto& self, auto&& field) {
    field("token", self.token);
    field("interfaces", self.interfaces);
    field("port", self.port);
  }
};

// What carries a port's probes. Only the first two meet what RDMA meets.
enum class ProbeCarrier : std::uint8_t { verbs, roce_port, udp };
constexpr auto enum_names(ProbeCarrier /*tag*/) { return names("verbs", "roce_port", "udp"); }

struct Listening {
  std::string interface;
  UdpPort port = 0;
  std::string error{};
  ProbeCarrier carrier = ProbeCarrier::udp;
  std::optional<RailAddress> queue{};
  std::optional<Trouble> why_not_verbs{};

  static void fields(auto& self, auto&& field) {
    field("interface", self.interface);
    field("port", self.port);
    field("error", self.error);
    field("carrier", self.carrier);
    field("queue", self.queue);
    field("why_not_verbs", self.why_not_verbs);
  }
};

// Which routers a trace asks: bit 0 stands for the first. A flow that goes astray is traced whole in any case.
using HopMask = std::uint32_t;
constexpr HopMask kEveryHop = ~HopMask{0};

struct FlowSpec {
  FlowId id{};
  ProbeInterface from;
  UdpPort source_port = 0;
  IpAddress destination;
  UdpPort destination_port = 0;
  std::uint8_t planned_hops = 0;       // how far to trace when the destination does not answer
  UdpPort plain_port = 0;              // of a flow to RoCE's port: where the destination answers ordinary UDP
  std::optional<RailAddress> queue{};  // of a flow of RDMA datagrams
  HopMask asked_hops = kEveryHop;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("from", self.from);
    field("source_port", self.source_port);
    field("destination", self.destination);
    field("destination_port", self.destination_port);
    field("planned_hops", self.planned_hops);
    field("plain_port", self.plain_port);
    field("asked_hops", self.asked_hops);
    field("queue", self.queue);
  }
};

// Answered by one Traced for each flow.
struct TraceRequest {
  std::string token;
  std::vector<FlowSpec> flows;
  bool is_urgent = false;  // what goes unanswered is asked again sooner, so the round trip cannot be trusted
  bool is_tcp = false;
  Millis spread{};  // the flows start evenly over this time, so that no switch is asked faster than it answers

  static void fields(auto& self, auto&& field) {
    field("token", self.token);
    field("flows", self.flows);
    field("is_urgent", self.is_urgent);
    field("is_tcp", self.is_tcp);
    field("spread", self.spread);
  }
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

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("flow", self.flow);
    field("ip_bytes", self.ip_bytes);
    field("packets", self.packets);
  }
};

constexpr std::uint16_t kSmallProbeBytes = 64;  // over IPv6 they are 20 bytes longer
constexpr std::size_t kIpAndUdpBytes = 28;
constexpr std::size_t kIpv6AndUdpBytes = 48;
constexpr PacketCount kMaxBurstPackets = 1'000'000;

// Answered by one Sent for each burst.
struct SendRequest {
  std::string token;
  std::vector<Burst> bursts;
  std::uint32_t packets_per_second = 0;  // on each interface

  static void fields(auto& self, auto&& field) {
    field("token", self.token);
    field("bursts", self.bursts);
    field("packets_per_second", self.packets_per_second);
  }
};

struct Sent {
  BurstId burst{};
  PacketCount packets = 0;
  std::string error{};

  static void fields(auto& self, auto&& field) {
    field("burst", self.burst);
    field("packets", self.packets);
    field("error", self.error);
  }
};

// Answered by one Arrivals for each listening interface. Asking again gives the same bursts, with what came late.
struct CountRequest {
  BurstId first{};  // earlier bursts are forgotten

  static void fields(auto& self, auto&& field) { field("first", self.first); }
};

// How a burst's packets came, beyond how many.
struct ArrivalPattern {
  PacketCount gaps = 0;       // runs of lost packets before the last that came
  PacketCount reordered = 0;  // overtaken by a later one
  PacketCount duplicates = 0;
  PacketCount ecn_marked = 0;  // by a congested queue on the way
  PacketCount late = 0;        // long after the last was sent; the controller counts these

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

  static void fields(auto& self, auto&& field) {
    field("burst", self.burst);
    field("packets", self.packets);
    field("on_other_interface", self.on_other_interface);
    field("pattern", self.pattern);
  }
};

struct Arrivals {
  std::string interface;
  std::vector<BurstArrivals> bursts{};
  PacketCount socket_drops = 0;  // reached the host, which was too busy to read them

  static void fields(auto& self, auto&& field) {
    field("interface", self.interface);
    field("bursts", self.bursts);
    field("socket_drops", self.socket_drops);
  }
};

// A message's place here is its type on the wire: add at the end.
using Message = std::variant<Hello, Settings, Heartbeat, Cancel, Finished, CaptureRequest, Captured, ListenRequest,
                             Listening, TraceRequest, Traced, SendRequest, Sent, CountRequest, Arrivals, Note,
                             TransferRequest, TransferReport, CollectiveRequest, NcclRequest, RankReport, SoakRequest,
                             SoakLap, StorageRequest, StorageReport, PasswordRequest, PasswordReply>;

}  // namespace starctl
