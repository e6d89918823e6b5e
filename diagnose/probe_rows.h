#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/path.h"
#include "diagnose/sweep_scope.h"
#include "evidence/cluster_facts.h"

// The public format of probe records, which docs/diagnosis.md describes.
namespace starctl {

struct ProbeRow {
  int line = 0;
  PortId from{};
  PortId to{};
  std::uint32_t flow = 0;
  std::uint32_t bytes = 0;
  PacketTally packets{};
  float round_trip_micros = 0;  // 0 where it is not given
  std::vector<Hop> hops{};
  std::optional<std::pair<std::size_t, std::string>> unplanned_port{};  // a hop whose port the plan lacks
};

// Each handler gets a consecutive part of the rows, on its own thread.
Outcome read_probe_rows(const Inventory& inventory, std::string_view file, std::string_view bytes,
                        const std::vector<std::function<void(const ProbeRow&)>>& handlers);

// Writes a sweep's counts. Round-trip times are left out, because they were measured with other packets.
std::string write_probe_rows(const Inventory& inventory, const ClusterFacts& facts);

}  // namespace starctl
