#pragma once

#include "inventory/topology.h"
#include "probes/planning/traffic.h"

namespace starctl::planner {

// A switch that uses fewer of its equal-cost links than chance can explain.
struct Polarisation {
  DeviceId at{};
  std::optional<DeviceId> behind{};  // the upstream switch that hashes alike; empty if no flow uses the other links
  std::size_t used = 0;
  std::size_t cables = 0;
  std::size_t traces = 0;
};

// Uses every traced route, whether it was chosen or not.
std::vector<Polarisation> find_polarisation(const Topology& topology, const std::vector<Flow>& flows);

}  // namespace starctl::planner
