#pragma once

#include <functional>
#include <string>
#include <vector>

#include "devices/fleet/fleet.h"
#include "inventory/cabling/survey.h"

namespace starctl {

struct DiscoveryOptions {
  Millis listen{35'000};              // for LLDP, which most switches send every 30 s
  int depth = 3;                      // tiers of switches to log in to
  std::vector<std::string> follow{};  // patterns for the switches that may be logged in to; empty for all
  NodeNames node_names{};
  bool local = false;
  std::string state_dir{};  // the journal's directory; empty for none
};

struct Discovery {
  Inventory inventory;
  std::vector<std::string> notes{};
  bool is_partial = false;
};

// Discovers the cabling outwards from the known devices. It logs in to each switch by the name that LLDP reports.
Result<Discovery> discover(const Inventory& known, const std::vector<DeviceId>& start, Pool& pool,
                           const DiscoveryOptions& options, const std::function<void(const Activity&)>& tick);

}  // namespace starctl
