#pragma once

#include <optional>
#include <vector>

#include "inventory/cabling/survey.h"

namespace starctl {

// A nameless switch that its neighbours fit to more than one place in the plan.
struct Tie {
  SeenNodeId node{};
  std::vector<DeviceId> candidates;
};

// Which of the plan's devices and ports a survey's are.
struct Placement {
  std::vector<std::optional<DeviceId>> device_of;  // by SeenNodeId
  std::vector<std::vector<SeenNodeId>> nodes_of;   // by DeviceId
  std::vector<std::optional<PortId>> planned_of;   // by SeenPortId
  std::vector<std::optional<SeenPortId>> seen_of;  // by PortId
  std::vector<bool> names_differ;                  // by DeviceId: no port of it goes by a name that the plan knows
  std::vector<SeenNodeId> by_neighbours{};
  std::vector<Tie> ties{};
};

// Nodes go by login, then GUID, then name; a nameless switch goes by its neighbours. Ports go by name alone: to tie
// them by their cables would hide crossed ones.
Placement place(const Inventory& plan, const Survey& survey);

}  // namespace starctl
