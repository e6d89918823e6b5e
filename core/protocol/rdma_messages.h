#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/enum_names.h"
#include "core/ip_address.h"
#include "core/units.h"

namespace starctl {

// How agents name RDMA ports to each other, and transfers between two of them. Reports are stored in run folders as
// they are, so their field names are part of that format.

constexpr std::uint16_t kRocePort = 4791;
// RoCEv2's UDP source port is this plus a flow label below kFlowLabels.
constexpr std::uint32_t kFirstRoceSourcePort = 49152;
constexpr std::uint32_t kFlowLabels = 16384;

// One of a host's ports, and how its jobs use it.
struct RailUse {
  std::string name{};  // for people: "gpu07 mlx5_3"
  std::string interface {};
  std::optional<IpAddress> address{};
  std::string device{};  // blank without RDMA
  std::uint8_t port = 1;
  std::optional<std::uint8_t> gid_index{};  // empty to choose one
  std::uint8_t traffic_class = 0;
  std::uint8_t service_level = 0;
  std::optional<std::uint16_t> partition{};

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("interface", self.interface);
    field("address", self.address);
    field("device", self.device);
    field("port", self.port);
    field("gid_index", self.gid_index);
    field("traffic_class", self.traffic_class);
    field("service_level", self.service_level);
    field("partition", self.partition);
  }
};

// Best first.
enum class GidKind : std::uint8_t { ipv4, ipv6, link_local, roce_v1, infiniband };
constexpr auto enum_names(GidKind /*tag*/) { return names("IPv4", "IPv6", "link-local", "roce_v1", "InfiniBand"); }

struct OfferedGid {
  std::uint8_t index = 0;
  GidKind kind = GidKind::ipv4;
  std::string bytes{};

  static void fields(auto& self, auto&& field) {
    field("index", self.index);
    field("kind", self.kind);
    field("bytes", self.bytes);
  }
};

// One uplink of a steered stream.
struct Leg {
  IpAddress ip{};
  std::uint16_t udp_port = 0;

  static void fields(auto& self, auto&& field) {
    field("ip", self.ip);
    field("udp_port", self.udp_port);
  }
};

// What a peer needs to reach one rail.
struct RailAddress {
  std::string name{};
  IpAddress ip{};
  std::uint16_t tcp_port = 0;
  std::vector<OfferedGid> gids{};
  std::uint16_t lid = 0;
  std::uint32_t mtu = 0;
  std::uint8_t most_reads = 0;  // that it serves at once
  std::vector<std::uint32_t> queue_pairs{};
  std::uint64_t memory = 0;
  std::uint32_t key = 0;
  std::vector<Leg> legs{};

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("ip", self.ip);
    field("tcp_port", self.tcp_port);
    field("gids", self.gids);
    field("lid", self.lid);
    field("mtu", self.mtu);
    field("most_reads", self.most_reads);
    field("queue_pairs", self.queue_pairs);
    field("memory", self.memory);
    field("key", self.key);
    field("legs", self.legs);
  }
};

enum class TroubleKind : std::uint8_t {
  unavailable,  // a library or device is absent
  unsupported,  // the device cannot do what was asked, and need not
  own,          // this side could not set itself up
  path,         // something between the two sides
  wrong_data,
  abandoned,  // another member failed first
};
constexpr auto enum_names(TroubleKind /*tag*/) {
  return names("unavailable", "unsupported", "own", "path", "wrong_data", "abandoned");
}

struct Trouble {
  TroubleKind kind = TroubleKind::own;
  std::string message{};
  std::string remedy{};

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("message", self.message);
    field("remedy", self.remedy);
  }
};

enum class PartyId : std::uint32_t {};
using Rank = std::uint32_t;

// An agent's place among those that work together.
struct Seat {
  PartyId party{};
  Rank rank = 0;
  Rank size = 1;
  Millis patience{};  // for a step that makes no progress

  static void fields(auto& self, auto&& field) {
    field("party", self.party);
    field("rank", self.rank);
    field("size", self.size);
    field("patience", self.patience);
  }
};

enum class NoteKind : std::uint8_t {
  address,
  ready,  // to the controller, which answers `go` once all of the round are
  go,
  done,
  abort,  // to the whole party
};
constexpr auto enum_names(NoteKind /*tag*/) { return names("address", "ready", "go", "done", "abort"); }

// From one member to another. It is a reply to the controller, which passes it on as a request.
struct Note {
  PartyId party{};
  Rank from = 0;
  Rank to = 0;
  NoteKind kind = NoteKind::address;
  std::vector<RailAddress> rails{};
  std::string bytes{};  // a secret, or NCCL's id
  std::uint64_t count = 0;

  static void fields(auto& self, auto&& field) {
    field("party", self.party);
    field("from", self.from);
    field("to", self.to);
    field("kind", self.kind);
    field("rails", self.rails);
    field("bytes", self.bytes);
    field("count", self.count);
  }
};

enum class RdmaOperation : std::uint8_t { write, read, send, fetch_add, compare_swap };
constexpr auto enum_names(RdmaOperation /*tag*/) { return names("write", "read", "send", "fetch-add", "compare-swap"); }
constexpr bool is_atomic(RdmaOperation operation) { return operation >= RdmaOperation::fetch_add; }

enum class Measure : std::uint8_t { bandwidth, latency };
constexpr auto enum_names(Measure /*tag*/) { return names("bandwidth", "latency"); }

enum class MemoryKind : std::uint8_t { automatic, host, gpu };
constexpr auto enum_names(MemoryKind /*tag*/) { return names("auto", "host", "gpu"); }

constexpr std::uint32_t kAtomicBytes = 8;

struct TransferSpec {
  RdmaOperation operation = RdmaOperation::write;
  Measure measure = Measure::bandwidth;
  std::uint32_t bytes = 0;
  bool both_ways = false;
  std::uint32_t queue_pairs = 1;
  std::uint32_t flow_label = 0;
  MemoryKind memory = MemoryKind::automatic;
  Micros duration{};
  std::uint32_t iterations = 0;  // it ends at this many, if that comes first; 0 for no limit

  static void fields(auto& self, auto&& field) {
    field("operation", self.operation);
    field("measure", self.measure);
    field("bytes", self.bytes);
    field("both_ways", self.both_ways);
    field("queue_pairs", self.queue_pairs);
    field("flow_label", self.flow_label);
    field("memory", self.memory);
    field("duration_us", self.duration);
    field("iterations", self.iterations);
  }
};

// Rank 0 starts the operations, and rank 1 is their target. Answered by one TransferReport.
struct TransferRequest {
  Seat seat;
  RailUse rail;
  TransferSpec spec;

  static void fields(auto& self, auto&& field) {
    field("seat", self.seat);
    field("rail", self.rail);
    field("spec", self.spec);
  }
};

struct Latencies {
  Nanos least{};
  Nanos median{};
  Nanos p99{};
  Nanos p999{};
  Nanos most{};

  static void fields(auto& self, auto&& field) {
    field("least_ns", self.least);
    field("median_ns", self.median);
    field("p99_ns", self.p99);
    field("p999_ns", self.p999);
    field("most_ns", self.most);
  }
};

struct TransferReport {
  std::optional<Trouble> trouble{};
  std::uint64_t messages = 0;  // that this side started and completed
  Nanos elapsed{};
  std::optional<Latencies> latency{};
  std::uint8_t gid_index = 0;
  std::uint32_t mtu = 0;  // its port's own
  MemoryKind memory = MemoryKind::host;
  std::string why_not_gpu{};  // on a host that has CUDA

  static void fields(auto& self, auto&& field) {
    field("trouble", self.trouble);
    field("messages", self.messages);
    field("elapsed_ns", self.elapsed);
    field("latency", self.latency);
    field("gid_index", self.gid_index);
    field("mtu", self.mtu);
    field("memory", self.memory);
    field("why_not_gpu", self.why_not_gpu);
  }
};

}  // namespace starctl
