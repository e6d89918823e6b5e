#pragma once

#include <map>
#include <set>

#include "evidence/cluster_facts.h"

namespace starctl {

// The flows that fail because of a host or the routing design. Counting them would blame a healthy cable.
struct Screening {
  std::set<FlowId> set_aside;  // not used as evidence about cables
  std::set<FlowId> arrived;
  std::set<FlowId> without_route;  // the sending host has no route

  std::map<PlaneId, bool> rails_joined;  // whether traffic passes from one rail to another
  std::map<PortId, Error> obstacles;     // why a host's port could not be probed properly

  bool has_separate_rails(PlaneId plane) const { return rails_joined.contains(plane) && !rails_joined.at(plane); }
};

Screening screen_flows(const Inventory& inventory, const SweepEvidence& sweep);

bool is_cable_evidence(const CountRecord& count);
// False from the round in which the flow left its traced path.
bool has_known_path(const CountRecord& count, const SweepEvidence& sweep);

// Host ports with the same name are on the same rail.
inline bool same_rail(const Inventory& inventory, PortId a, PortId b) { return inventory[a].name == inventory[b].name; }

}  // namespace starctl
