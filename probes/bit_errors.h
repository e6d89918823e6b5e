#pragma once

#include <set>
#include <string>

#include "devices/fleet/port_reader.h"

namespace starctl {

struct BitErrorOptions {
  LinkLimits limits{};
  std::size_t wave_size = SIZE_MAX;
  bool apply = false;  // otherwise it is only planned, and the guards asked
  std::string state_folder{};
  std::set<std::string> assumed_idle{};  // hosts that cannot show it
};

// Counts every selected cable's bit errors, by PRBS where it can and by FEC's counters where not. It starts from the
// facts of a look at the links' health. Returns false if interrupted, with every port out of test mode.
bool test_bit_errors(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                     const BitErrorOptions& options);

}  // namespace starctl
