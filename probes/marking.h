#pragma once

#include <map>

#include "probes/prober.h"

namespace starctl {

// Finds the cables that flows take from the ports' packet counters.
//
// Flows that may share a port send bursts of different sizes, each twice the previous one. Only one subset of the
// bursts then adds up to a port's count, so one reading separates several flows at every port. A flow that lost packets
// adds either what it sent or what arrived, and a duplicated flow may add its copies. A port with other traffic gives
// no information, but can still be chosen by elimination.

struct MarkedFlow {
  FlowId id{};
  // For each hop, the ports where the flow may arrive. It takes exactly one port of each hop.
  std::vector<std::vector<PortId>> choices;
};

struct MarkSizes {
  PacketCount smallest = 0;  // packets in the smallest burst; other traffic, such as BGP, may add half as many
  unsigned count = 0;        // how many sizes there are
  bool leaves_room_for_copies = false;  // skips every other size, because a duplicated burst looks like the next one
};

// The bursts for as many of the flows as can be told apart at once.
std::map<FlowId, PacketCount> plan_marks(const std::vector<MarkedFlow>& flows, MarkSizes sizes);

// For each marked flow and hop, the port that it took, if that is certain. `counted` omits ports that were not read.
std::map<FlowId, std::vector<std::optional<PortId>>> read_marks(const std::vector<MarkedFlow>& flows,
                                                                const std::map<FlowId, Prober::Mark>& marks,
                                                                const std::map<PortId, std::uint64_t>& counted,
                                                                MarkSizes sizes);

}  // namespace starctl
