#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/protocol/capture.h"
#include "core/protocol/rdma_messages.h"

namespace starctl {

// Collectives, the soak and storage. Reports are stored in run folders as they are.

enum class Collective : std::uint8_t { all_reduce, all_gather, reduce_scatter, all_to_all, send_receive };
constexpr auto enum_names(Collective /*tag*/) {
  return names("all-reduce", "all-gather", "reduce-scatter", "all-to-all", "send-receive");
}

enum class Algorithm : std::uint8_t { automatic, ring, halving_doubling, direct, rail_aware };
constexpr auto enum_names(Algorithm /*tag*/) {
  return names("auto", "ring", "halving-doubling", "direct", "rail-aware");
}
// These two are all-to-alls with a rank on each rail, as a job has one on each GPU.
constexpr bool has_a_rank_on_each_rail(Algorithm algorithm) { return algorithm >= Algorithm::direct; }

enum class Carrier : std::uint8_t { automatic, verbs, tcp, nccl, steered };
constexpr auto enum_names(Carrier /*tag*/) { return names("auto", "verbs", "tcp", "nccl", "steered"); }

struct CollectiveSpec {
  Collective collective = Collective::all_reduce;
  Algorithm algorithm = Algorithm::ring;
  std::uint64_t bytes = 0;  // nccl-tests' size, over all rails

  static void fields(auto& self, auto&& field) {
    field("collective", self.collective);
    field("algorithm", self.algorithm);
    field("bytes", self.bytes);
  }
};

// A flow that `plan paths` has given its source port.
struct PinnedFlow {
  std::uint32_t rail = 0;
  Rank from = 0;
  Rank to = 0;
  std::uint16_t source_port = 0;

  static void fields(auto& self, auto&& field) {
    field("rail", self.rail);
    field("from", self.from);
    field("to", self.to);
    field("source_port", self.source_port);
  }
};

// The built-in collectives' connections: one rank a host, with every rail at once.
struct RankSetup {
  Seat seat;
  Carrier carrier = Carrier::tcp;
  std::vector<RailUse> rails{};
  std::vector<PinnedFlow> pinned{};  // from this rank, and to it
  std::uint16_t tcp_port = 0;        // that those go to

  static void fields(auto& self, auto&& field) {
    field("seat", self.seat);
    field("carrier", self.carrier);
    field("rails", self.rails);
    field("pinned", self.pinned);
    field("tcp_port", self.tcp_port);
  }
};

// This and NcclRequest are answered by one RankReport.
struct CollectiveRequest {
  RankSetup setup;
  std::vector<CollectiveSpec> specs{};
  Millis duration{};             // of each
  std::uint64_t cell_bytes = 0;  // of the delay matrix
  std::uint32_t compute_passes = 0;

  static void fields(auto& self, auto&& field) {
    field("setup", self.setup);
    field("specs", self.specs);
    field("duration", self.duration);
    field("cell_bytes", self.cell_bytes);
    field("compute_passes", self.compute_passes);
  }
};

struct NcclRequest {
  Seat seat;
  std::vector<std::uint32_t> gpus{};  // of each member
  std::vector<CollectiveSpec> specs{};
  Millis duration{};
  std::string library{};
  std::vector<std::string> environment{};  // NAME=value

  static void fields(auto& self, auto&& field) {
    field("seat", self.seat);
    field("gpus", self.gpus);
    field("specs", self.specs);
    field("duration", self.duration);
    field("library", self.library);
    field("environment", self.environment);
  }
};

// Starting NCCL on many GPUs takes long.
inline Millis nccl_time_limit(const NcclRequest& request) {
  return 4 * request.seat.patience + (request.seat.patience + 2 * request.duration) * request.specs.size();
}

struct PeerWait {
  Rank peer = 0;
  Micros waited{};

  static void fields(auto& self, auto&& field) {
    field("peer", self.peer);
    field("waited_us", self.waited);
  }
};

struct CollectiveTiming {
  CollectiveSpec spec;  // with the size that was really moved
  std::uint32_t iterations = 0;
  Nanos elapsed{};
  std::uint64_t wrong = 0;  // values
  std::vector<PeerWait> waits{};

  static void fields(auto& self, auto&& field) {
    field("spec", self.spec);
    field("iterations", self.iterations);
    field("elapsed_ns", self.elapsed);
    field("wrong", self.wrong);
    field("waits", self.waits);
  }
};

// How long one piece took to arrive from one peer, once both were ready.
struct DelayCell {
  std::uint32_t rail = 0;
  Rank from = 0;
  Nanos together{};
  std::optional<Nanos> alone{};  // the slow ones are timed again, with all else quiet

  static void fields(auto& self, auto&& field) {
    field("rail", self.rail);
    field("from", self.from);
    field("together_ns", self.together);
    field("alone_ns", self.alone);
  }
};

// A steered flow left a path that lost its packets.
struct Detour {
  std::string from{};  // for people: "gpu07 rail0"
  std::string to{};
  std::string left{};  // the path, as its source port and its routers
  std::string taken{};
  Micros stalled{};  // from sending what was lost to hearing that it had arrived
  Micros at{};       // that last moment, since 1970

  static void fields(auto& self, auto&& field) {
    field("from", self.from);
    field("to", self.to);
    field("left", self.left);
    field("taken", self.taken);
    field("stalled_us", self.stalled);
    field("at_us", self.at);
  }
};

struct RankReport {
  std::optional<Trouble> trouble{};
  std::vector<CollectiveTiming> timings{};
  std::vector<DelayCell> cells{};
  Micros computed{};  // the same work on every rank
  Micros waited{};    // after it, for the others
  std::vector<Detour> detours{};

  static void fields(auto& self, auto&& field) {
    field("trouble", self.trouble);
    field("timings", self.timings);
    field("cells", self.cells);
    field("computed_us", self.computed);
    field("detours", self.detours);
    field("waited_us", self.waited);
  }
};

// Answered by a SoakLap now and then, a Captured for each GPU sample and for the command, and a RankReport.
struct SoakRequest {
  RankSetup setup;
  std::vector<CollectiveSpec> iteration{};
  Millis compute{};  // of each iteration
  Millis duration{};
  Millis lap{};
  std::vector<std::string> command{};  // runs beside the traffic
  std::vector<std::string> sampler{};  // runs once a lap

  static void fields(auto& self, auto&& field) {
    field("setup", self.setup);
    field("iteration", self.iteration);
    field("compute", self.compute);
    field("duration", self.duration);
    field("lap", self.lap);
    field("command", self.command);
    field("sampler", self.sampler);
  }
};

constexpr const char* kSoakCommandItem = "soak.command";
constexpr const char* kSoakSampleItem = "soak.gpus";

struct SoakLap {
  std::uint64_t iterations = 0;
  Micros elapsed{};
  Micros communicating{};
  Micros deviation{};  // of one iteration's time
  Micros slowest{};
  std::uint64_t wrong = 0;

  static void fields(auto& self, auto&& field) {
    field("iterations", self.iterations);
    field("elapsed_us", self.elapsed);
    field("communicating_us", self.communicating);
    field("deviation_us", self.deviation);
    field("slowest_us", self.slowest);
    field("wrong", self.wrong);
  }
};

// Answered by one StorageReport.
struct StorageRequest {
  Seat seat;
  std::string mount;
  Millis duration{};          // of the writing
  std::uint32_t sharers = 1;  // hosts that write there at once

  static void fields(auto& self, auto&& field) {
    field("seat", self.seat);
    field("mount", self.mount);
    field("sharers", self.sharers);
    field("duration", self.duration);
  }
};

inline Millis storage_time_limit(const StorageRequest& request) {
  return 3 * request.seat.patience + 5 * request.duration;
}

struct StorageReport {
  std::optional<Trouble> trouble{};
  std::uint64_t bytes = 0;
  Micros writing{};
  Micros reading{};
  bool bypassed_cache = false;

  static void fields(auto& self, auto&& field) {
    field("trouble", self.trouble);
    field("bytes", self.bytes);
    field("writing_us", self.writing);
    field("reading_us", self.reading);
    field("bypassed_cache", self.bypassed_cache);
  }
};

}  // namespace starctl
