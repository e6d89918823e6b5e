#pragma once

#include <vector>

#include "diagnose/assessment.h"

namespace starctl {

// Probes that one direction of one cable still needs.
struct Demand {
  PortId arrival{};               // the port that receives them
  PacketCount packets = 0;        // of each probe size
  std::size_t flows = 0;          // how many flows to spread the packets over
  bool suspect = false;           // if true, needs new flows, which may cross known faults; if false, flows avoid them
  bool wants_new_traces = false;  // a flow is timed only when it is traced
};

// What the next round should send, given all that is known. Empty when the sweep is done.
std::vector<Demand> demands_after(const SweepScope& sweep_scope, const FabricFacts& fabric);

}  // namespace starctl
