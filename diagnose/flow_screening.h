#pragma once

#include <map>
#include <set>

#include "evidence/cluster_facts.h"

namespace starctl {

// Some flows fail for reasons that are no cable's fault. Counting them would convict a healthy one.
struct Screening {
  std::set<FlowId> set_aside;
  std::set<FlowId> arrived;
  std::set<PortId> deaf_ports;  // their cable works, yet no probe gets in
  std::map<PlaneId, bool> rails_joined;
  std::map<PortId, Error> obstacles;
};

Screening screen_flows(const Inventory& inventory, const SweepEvidence& sweep);

// Whether a count says anything about the cables; where not, why is noted in `screening`.
bool admit_count(const CountRecord& count, const TracedFlow& flow, Screening& screening);

// A rail is the ports of one name.
inline bool same_rail(const Inventory& inventory, PortId a, PortId b) { return inventory[a].name == inventory[b].name; }

}  // namespace starctl
