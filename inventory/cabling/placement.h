#pragma once

#include <optional>
#include <vector>

#include "inventory/cabling/survey.h"

namespace starctl {

// The planned switches (`best`) that an unnamed switch (`node`) may be. Each agrees with `votes` of its cables.
struct Bid {
  SeenNodeId node{};
  std::size_t votes = 0;
  std::vector<DeviceId> best{};
};

// The mapping between observed nodes and ports and the plan's devices and ports.
struct Placement {
  std::vector<std::optional<DeviceId>> device_of;  // by SeenNodeId
  std::vector<std::vector<SeenNodeId>> nodes_of;   // by DeviceId
  std::vector<std::optional<PortId>> planned_of;   // by SeenPortId
  std::vector<std::optional<SeenPortId>> seen_of;  // by PortId
  std::vector<bool> names_differ;                  // by DeviceId: none of its ports is named as in the plan
  std::vector<SeenNodeId> by_neighbours{};         // unnamed switches that were matched by their cables
  std::vector<Bid> ties{};                         // of unnamed switches that their neighbours do not identify
};

// Matches nodes by login, then GUID, then name. An unnamed switch is matched by its neighbours. Ports are matched only
// by name, because matching them by their cables would hide crossed cables.
Placement place(const Inventory& plan, const Survey& survey);

}  // namespace starctl
