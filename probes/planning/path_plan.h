#pragma once

#include "probes/planning/hashing.h"

namespace starctl::planner {

// What `plan paths` found on a live fabric.
struct PathPlan {
  std::vector<DeviceId> hosts{};
  Collective collective = Collective::all_reduce;
  DataTransport carrier = DataTransport::verbs;
  std::uint16_t destination_port = 0;
  std::vector<Flow> flows{};
  LoadFigures by_chance{};
  LoadFigures planned{};
  std::vector<Polarisation> polarisation{};
  std::optional<double> measured_stddev{};        // of the uplinks' counters, as for LoadFigures
  std::optional<std::size_t> moved{};             // flows that moved since the earlier plan
  std::map<std::string, std::size_t> untraced{};  // how many flows have no source port, by reason
};

}  // namespace starctl::planner
