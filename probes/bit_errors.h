#pragma once

#include <set>
#include <string>

#include "devices/fleet/port_reader.h"

namespace starctl {

struct BitErrorOptions {
  LinkLimits limits{};
  std::size_t wave_size = SIZE_MAX;
  bool apply = false;  // if false, the test is only planned and checked against the guards
  std::string state_dir{};
  std::set<std::string> assumed_idle{};  // hosts to treat as idle although they cannot show it
};

// Counts each selected cable's bit errors, with PRBS if possible and otherwise with FEC counters. `facts` must contain
// a health reading of the links. Returns false if interrupted, after taking every port out of test mode.
bool test_bit_errors(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                     const BitErrorOptions& options);

}  // namespace starctl
