#pragma once

#include "probes/planning/traffic.h"

namespace starctl::planner {

struct DesignFigures {
  std::string name;
  std::size_t switches = 0;
  std::size_t cables = 0;
  std::size_t hosts = 0;
  double switches_on_a_path = 0;  // on average
  std::size_t unreachable_flows = 0;
  Speed host_speed{};     // of all of a host's ports
  LoadFigures hashed{};   // when ECMP picks paths at random
  LoadFigures planned{};  // when source ports are chosen to balance the load
};

// Calculates how a collective would run on a design if every switch hashed evenly. Nothing is measured.
DesignFigures calculate(const Inventory& inventory, const Job& job, const std::vector<DeviceId>& hosts,
                        Collective collective, std::size_t tries);

}  // namespace starctl::planner
