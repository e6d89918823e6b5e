#pragma once

#include "inventory/topology.h"
#include "probes/planning/traffic.h"

namespace starctl::planner {

// A switch that spreads flows over fewer of its equal cables than chance could explain.
struct Polarisation {
  DeviceId at{};
  std::optional<DeviceId> behind{};  // the switch whose flows it sends alike; empty where no flow uses the other cables
  std::size_t used = 0;
  std::size_t cables = 0;
  std::size_t traces = 0;
};

// From every traced route, chosen or not.
std::vector<Polarisation> find_polarisation(const Topology& topology, const std::vector<Flow>& flows);

}  // namespace starctl::planner
