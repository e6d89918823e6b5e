#pragma once

#include <map>
#include <optional>
#include <vector>

#include "evidence/fabric_facts.h"
#include "inventory/topology.h"

namespace starctl {

// One switch on a flow's path, as far as it is known.
struct Hop {
  std::optional<DeviceId> device{};
  std::optional<PortId> ingress{};
};

// Shares are sums of floats, so a certain crossing may come to slightly less than 1.
constexpr float kCertainShare = 0.9999F;

struct Crossing {
  PortId arrival{};  // the receiving port, which gives both the cable and the direction
  float share = 1;   // the fraction of the paths that fit the trace which cross here

  bool certain() const { return share > kCertainShare; }
};

struct Path {
  std::vector<Crossing> crossings;  // from the destination back to the source
  int length = 0;                   // in cables

  PortId source() const { return peer_of(crossings.back().arrival); }
  PortId destination() const { return crossings.front().arrival; }
};

inline DeviceId first_leaf_of(const Inventory& inventory, const Path& path) {
  return inventory.device_at(peer_of(path.source()));
}
inline DeviceId last_leaf_of(const Inventory& inventory, const Path& path) {
  return inventory.device_at(peer_of(path.destination()));
}

// The probability that a path crosses the part.
double share_through(const Inventory& inventory, const Path& path, const Part& part);
bool surely_crosses(const Inventory& inventory, const Path& path, const Part& part);
// Both ends of a cable, or all ports of a device.
std::vector<PortId> ports_of_part(const Inventory& inventory, const Part& part);
// True for a switch or a link between switches, and false for a host or its cable.
bool is_in_switch_fabric(const Inventory& inventory, const Part& part);

// The cables that a flow may have crossed; empty where no path of the plan fits the hops. The plan fills in silent
// hops where it leaves no choice.
std::optional<Path> fit_path(const Topology& topology, PortId from, PortId to, const std::vector<Hop>& hops);

// The first place where the hops contradict the plan, if that identifies a port.
std::optional<Miswiring> find_miswiring(const Topology& topology, PortId from, PortId to, const std::vector<Hop>& hops);

// Keeps one miswiring for each cable, and prefers one that names the port at the other end.
void note_miswiring(const Miswiring& wrong, std::map<CableId, Miswiring>& miswirings);

}  // namespace starctl
