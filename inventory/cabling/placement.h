#pragma once

#include <optional>
#include <vector>

#include "inventory/cabling/survey.h"

namespace starctl {

// An unnamed switch whose neighbours fit more than one planned switch.
struct Tie {
  SeenNodeId node{};
  std::vector<DeviceId> candidates;
};

// The mapping between observed nodes and ports and the plan's devices and ports.
struct Placement {
  std::vector<std::optional<DeviceId>> device_of;  // by SeenNodeId
  std::vector<std::vector<SeenNodeId>> nodes_of;   // by DeviceId
  std::vector<std::optional<PortId>> planned_of;   // by SeenPortId
  std::vector<std::optional<SeenPortId>> seen_of;  // by PortId
  std::vector<bool> names_differ;                  // by DeviceId: none of its ports is named as in the plan
  std::vector<SeenNodeId> by_neighbours{};
  std::vector<Tie> ties{};
};

// Matches nodes by login, then GUID, then name. An unnamed switch is matched by its neighbours. Ports are matched only
// by name, because matching them by their cables would hide crossed cables.
Placement place(const Inventory& plan, const Survey& survey);

}  // namespace starctl
