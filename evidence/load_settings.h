#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/protocol/load_messages.h"

namespace starctl {

enum class Pattern : std::uint8_t { loopback, rail, all_pairs, spines, incast };
constexpr auto enum_names(Pattern /*tag*/) { return names("loopback", "rail", "all-pairs", "spines", "incast"); }

enum class Engine : std::uint8_t { builtin, nccl };
constexpr auto enum_names(Engine /*tag*/) { return names("builtin", "nccl"); }

enum class Model : std::uint8_t { dense, moe, stream };
constexpr auto enum_names(Model /*tag*/) { return names("dense", "moe", "stream"); }

// What the stages that load the cluster are asked to do. An empty size or time is chosen to suit the devices.
struct LoadSettings {
  std::vector<Pattern> patterns{Pattern::loopback, Pattern::rail, Pattern::spines, Pattern::incast};
  std::vector<RdmaOperation> operations{RdmaOperation::write};
  std::vector<Measure> measures{Measure::bandwidth, Measure::latency};
  std::vector<Bytes> sizes{};
  Millis duration{1000};  // of one measurement
  std::optional<std::uint32_t> iterations{};
  std::uint32_t queue_pairs = 1;
  bool both_ways = false;
  MemoryKind memory = MemoryKind::automatic;
  std::optional<std::uint8_t> gid_index{};
  std::optional<std::uint8_t> traffic_class{};
  std::optional<std::uint32_t> flow_label{};

  std::vector<Engine> engines{Engine::builtin, Engine::nccl};
  std::vector<Collective> collectives{Collective::all_reduce, Collective::all_gather, Collective::reduce_scatter,
                                      Collective::all_to_all};
  std::vector<Algorithm> algorithms{Algorithm::automatic};
  Carrier carrier = Carrier::automatic;
  bool matrix = true;
  std::string nccl_library = "libnccl.so.2";
  std::vector<std::string> nccl_environment{};

  Millis soak{600'000};
  bool needs_apply = false;
  Model model = Model::dense;
  std::string command{};
  std::string step_pattern = R"((?i)(?:step|iter\w*)[ _-]?time\D{0,12}?([0-9]*\.?[0-9]+)\s*(ms)?)";

  bool has(Pattern pattern) const { return std::count(patterns.begin(), patterns.end(), pattern) > 0; }
  bool has(Engine engine) const { return std::count(engines.begin(), engines.end(), engine) > 0; }
};

// Probes between two ports.
struct PingSettings {
  std::string from{};  // DEVICE or DEVICE:PORT
  std::string to{};
  std::uint32_t flows = 8;
  std::uint32_t count = 100;  // of each size, on each flow
  bool table = false;         // only flows on disjoint paths are shown; without ends, those of all pairs on a rail

  bool is_of_all_pairs() const { return table && from.empty() && to.empty(); }
};

}  // namespace starctl
